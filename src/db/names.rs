//! The labels, relationship types and property names that a database knows.

use std::fmt::{self, Display};

use neo4rs::summary::Notification;

/// What a name in a statement stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Label,
    RelationshipType,
    Property,
}

/// A name that a statement uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub kind: NameKind,
    pub text: String,
}

impl Name {
    /// The name that a notification reports as unknown to the database, if it is such a notification.
    pub(super) fn missed_by(notification: &Notification) -> Option<Self> {
        let kind = match notification.code.as_deref()?.rsplit('.').next()? {
            "UnknownLabelWarning" => NameKind::Label,
            "UnknownRelationshipTypeWarning" => NameKind::RelationshipType,
            "UnknownPropertyKeyWarning" => NameKind::Property,
            _ => return None,
        };
        // The description ends like this: "(the missing property name is: kgs)".
        let (_, ending) = notification.description.as_deref()?.split_once("(the missing ")?;
        let (_, text) = ending.strip_suffix(')')?.split_once(" is: ")?;
        Some(Self { kind, text: text.into() })
    }
}

impl Display for NameKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            NameKind::Label => "label",
            NameKind::RelationshipType => "relationship type",
            NameKind::Property => "property",
        })
    }
}
