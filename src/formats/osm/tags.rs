//! Decides from the tags of an OpenStreetMap way whether a van may drive on it, in which direction, and how fast.

use std::collections::HashMap;

/// The classes of road, each with the speed in km/h that counts where a way has no `maxspeed`.
const CLASSES: [(&str, f64); 15] = [
    ("motorway", 100.0),
    ("motorway_link", 50.0),
    ("trunk", 80.0),
    ("trunk_link", 45.0),
    ("primary", 55.0),
    ("primary_link", 35.0),
    ("secondary", 50.0),
    ("secondary_link", 30.0),
    ("tertiary", 40.0),
    ("tertiary_link", 25.0),
    ("unclassified", 30.0),
    ("residential", 25.0),
    ("road", 25.0),
    ("service", 15.0),
    ("living_street", 10.0),
];
const KILOMETRES_A_MILE: f64 = 1.609344;

#[derive(Debug, PartialEq)]
pub struct Drivable {
    pub class: &'static str,
    pub kilometres_an_hour: f64,
    pub is_one_way: bool,
    /// Whether it is driven against the order of its nodes.
    pub is_reversed: bool,
}

pub fn drivable(tags: &HashMap<&str, &str>) -> Option<Drivable> {
    let tag = |key: &str| tags.get(key).copied();
    let &(class, usual_speed) = CLASSES.iter().find(|(class, _)| tag("highway") == Some(class))?;
    // The most specific tag decides.
    let access = ["motorcar", "motor_vehicle", "vehicle", "access"].into_iter().find_map(tag);
    let is_closed = matches!(access, Some("no" | "private" | "agricultural" | "forestry" | "emergency"));
    if is_closed || tag("area") == Some("yes") || tag("service") == Some("emergency_access") {
        return None;
    }
    let is_one_way = match tag("oneway") {
        Some("yes" | "true" | "1" | "-1" | "reverse") => true,
        Some(_) => false,
        None => class == "motorway" || matches!(tag("junction"), Some("roundabout" | "circular")),
    };
    let limit = tag("maxspeed").and_then(|text| {
        let (number, unit) = text.strip_suffix("mph").map_or((text, 1.0), |miles| (miles, KILOMETRES_A_MILE));
        Some(number.trim().parse::<f64>().ok()? * unit).filter(|speed| (1.0..=300.0).contains(speed))
    });
    let is_reversed = matches!(tag("oneway"), Some("-1" | "reverse"));
    Some(Drivable { class, kilometres_an_hour: limit.unwrap_or(usual_speed), is_one_way, is_reversed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_give_access_direction_and_speed() {
        for (tags, expected) in [
            ("highway=residential", Some((25.0, false, false))),
            ("highway=motorway,maxspeed=none", Some((100.0, true, false))),
            ("highway=motorway,oneway=no,maxspeed=50 mph", Some((80.4672, false, false))),
            ("highway=primary,junction=roundabout,maxspeed=0", Some((55.0, true, false))),
            ("highway=service,oneway=-1,access=no,motor_vehicle=delivery", Some((15.0, true, true))),
            ("highway=service,access=private", None),
            ("highway=service,area=yes", None),
            ("highway=footway", None),
        ] {
            let found = drivable(&tags.split(',').filter_map(|tag| tag.split_once('=')).collect());
            let found = found.map(|road| (road.kilometres_an_hour, road.is_one_way, road.is_reversed));
            assert_eq!(found, expected, "{tags}");
        }
    }
}
