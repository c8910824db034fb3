//! Tests of the keyboard, the mouse and a phone.

use super::*;

#[test]
fn a_long_list_is_one_tab_stop() {
    let mut page = open(&many());
    for stop in ["search", "list", "map"] {
        page.press("Tab");
        page.expect("document.activeElement.id", json!(stop));
    }
}

#[test]
fn keys_reach_the_end_of_a_long_list_with_few_rows() {
    let mut page = open(&many());
    for key in ["Tab", "Tab", "End", "ArrowUp", "Enter"] {
        page.press(key);
    }
    page.expect(TITLE, json!(["c1"]));
    page.expect(&format!("[{ROWS}.at(-1), {ROWS}.length < 50]"), json!(["c0", true]));
}

#[test]
fn arrows_pan_after_a_row_is_chosen() {
    let mut page = open(&town());
    page.click("one('#list .row')");
    let [before, _] = pixel(&mut page, EAST);
    page.press("ArrowLeft");
    assert_eq!((pixel(&mut page, EAST)[0] - before).round(), 90.0);
}

#[test]
fn nothing_covers_the_chosen_cluster() {
    for screen in [PHONE, DESKTOP] {
        let mut page = Page::open(&town().html(), screen, "#cluster=north-12");
        for corner in square("", 0, EAST).outline {
            let [x, y] = pixel(&mut page, corner);
            page.expect(&format!("document.elementFromPoint({x}, {y}).id"), json!("map"));
        }
    }
}

#[test]
fn a_phones_list_keeps_its_place_while_the_card_is_open() {
    let mut page = Page::open(&many().html(), PHONE, "");
    page.eval("one('#list').scrollTop = 100 * ROW_HEIGHT");
    page.click("one('#list-101')");
    page.click("one('#close')");
    page.expect("one('#list').scrollTop / ROW_HEIGHT", json!(100));
}

#[test]
fn a_tap_inspects_a_point() {
    let mut page = Page::open(&town().html(), PHONE, "");
    click_position(&mut page, STRAY);
    page.expect(TITLE, json!(["Unassigned"]));
}

#[test]
fn a_phones_targets_are_large_enough_for_a_finger() {
    let small = "all('button, summary, label, .row, #search')
        .filter((target) => target.checkVisibility() && Math.min(target.offsetWidth, target.offsetHeight) < 44)
        .map((target) => target.outerHTML)";
    let mut page = Page::open(&town().html(), PHONE, "");
    for target in ["#changes summary", "#change-list .row", "#legend summary"] {
        page.expect(small, json!([]));
        page.click(&format!("one('{target}')"));
    }
    page.expect("[one('#legend').open, one('#details').hidden]", json!([true, false]));
    page.expect(small, json!([]));
}

#[test]
fn dragging_pans_and_picks_nothing() {
    let mut page = open(&town());
    let [x, y] = pixel(&mut page, WEST);
    page.drag([x, y], [x + 40.0, y]);
    assert_eq!((pixel(&mut page, WEST)[0] - x).round(), 40.0);
    page.expect(TITLE, json!([]));
}

#[test]
fn the_wheel_zooms() {
    let mut page = open(&town());
    let before = page.eval("view.scale");
    page.wheel([700.0, 300.0], -250.0);
    page.expect(&format!("view.scale / {before}"), json!(2));
}

#[test]
fn a_pinch_zooms() {
    let mut page = Page::open(&town().html(), PHONE, "");
    let before = page.eval("view.scale");
    page.touch("touchStart", &[[50.0, 200.0], [150.0, 200.0]]);
    page.touch("touchMove", &[[50.0, 200.0], [350.0, 200.0]]);
    // Lifting the fingers at this speed would start a fling, which swallows the next test's first tap.
    page.touch("touchCancel", &[]);
    page.expect(&format!("Math.round(view.scale / {before})"), json!(3));
}
