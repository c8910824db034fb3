//! Tests of the search box, and of links to a cluster.

use super::*;

#[test]
fn search_finds_part_of_an_id() {
    let mut page = open(&town());
    search(&mut page, "H-1");
    page.expect(ROWS, json!(["north-12", "north-1"]));
}

#[test]
fn search_puts_an_exact_id_first() {
    let mut page = open(&town());
    search(&mut page, "north-1");
    page.expect(ROWS, json!(["north-1", "north-12"]));
}

#[test]
fn search_finds_a_region_without_its_accents() {
    let mut page = open(&town());
    search(&mut page, "brasilia");
    page.press("Enter");
    page.expect(TITLE, json!(["b-1"]));
}

#[test]
fn search_goes_to_a_position() {
    let mut page = open(&town());
    search(&mut page, "-15.8, -47.9");
    page.press("Enter");
    page.expect(CARD, json!(["No point here", "15.80000°S, 47.90000°W"]));
    page.expect("placeText(view)", json!("15.80000°S, 47.90000°W"));
}

#[test]
fn search_finds_a_delivery_by_its_key() {
    let mut page = open(&town());
    search(&mut page, "Z9");
    page.press("Enter");
    page.expect(POINT, json!(["Unassigned", "60.00000°N, 10.00500°E", "1", "Z9"]));
}

#[test]
fn search_says_when_nothing_matches() {
    let mut page = open(&town());
    search(&mut page, "95, 10");
    page.press("Enter");
    page.expect("texts('#lists :is(h2, .row), #details')", json!(["NO MATCHES"]));
}

#[test]
fn a_link_opens_on_its_cluster_in_any_letter_case() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=B-1");
    page.expect(TITLE, json!(["b-1"]));
    page.expect("placeText(view)", json!("59.99700°N, 10.00500°E"));
}

#[test]
fn a_link_to_an_unknown_cluster_says_so() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=old%");
    page.expect(CARD, json!(["old%", "This map has no cluster with this id."]));
}

#[test]
fn back_and_forward_retrace_the_choices() {
    let mut page = open(&town());
    page.click("all('#list .row')[0]");
    page.click("all('#list .row')[1]");
    for (step, title) in [(-1, json!(["north-12"])), (-1, json!([])), (2, json!(["north-1"]))] {
        page.eval(&format!("history.go({step})"));
        page.expect(TITLE, title);
    }
}

#[test]
fn back_returns_to_the_view_that_was_left() {
    let mut page = open(&town());
    page.press("+");
    page.press("ArrowLeft");
    let view = page.eval("view");
    page.click("one('#list .row')");
    page.eval("history.back()");
    page.expect("[view, selection]", json!([view, {}]));
}

#[test]
fn a_double_click_zooms_in_where_the_card_opens() {
    let mut page = open(&town());
    let ([x, y], under_the_card) = (pixel(&mut page, WEST), [400.0, 60.0]);
    page.drag([x, y], under_the_card);
    let scale = page.eval("view.scale").as_f64().unwrap();
    // The page's timers are held back, since a busy machine may take longer for the second click than a person does.
    page.eval("void (window.setTimeout = () => 0)");
    page.double_click_at(under_the_card);
    page.expect(&format!("view.scale === 2 * {scale}"), json!(true));
    page.expect(TITLE, json!(["north-1"]));
}

#[test]
fn the_card_copies_its_link() {
    let mut page = open(&town());
    page.allow_clipboard();
    page.click("one('#list .row')");
    page.click("one('#copy')");
    page.expect("texts('#copied')", json!(["The link is copied."]));
    page.expect(
        "navigator.clipboard.readText().then((link) => link.split('.html')[1])",
        json!("#cluster=north-12"),
    );
}

#[test]
fn the_card_offers_its_link_where_there_is_no_clipboard() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=b-1");
    page.eval("delete Navigator.prototype.clipboard");
    page.click("one('#copy')");
    page.expect("String(getSelection()) === location.href", json!(true));
}
