//! Acts on the removal guard's verdict.

use super::context::Context;
use crate::error::{Error, Result};
use crate::publish::guard::{Removal, Verdict};

/// Refuses a write that would remove too much of the stored result. A dry run only says that it would.
pub async fn enforce(context: &Context, removal: Removal) -> Result<()> {
    let max_removed = context.run.session.project.config.max_removed;
    let what = removal.describe(max_removed);
    match removal.verdict(max_removed) {
        Verdict::Allow => {}
        Verdict::Refuse if context.run.request.force => {
            context.warn(format!("--force allows removing {what}"))
        }
        Verdict::Refuse if context.writes() => {
            let causes: String =
                context.diagnose().await.causes.iter().map(|cause| format!("{cause}; ")).collect();
            return Err(Error::failed(format!("nothing is written, since this run would remove {what}")).hint(format!(
                "{causes}look for a slip in the Cypher, a feed that has stopped, a wrong --as-of, or a changed \
                 setting; if the removal is meant, add --force"
            )));
        }
        Verdict::Refuse => context.warn(format!("without --force, a real run would refuse to remove {what}")),
        Verdict::Warn => context.warn(format!("this removes {what}")),
    }
    Ok(())
}
