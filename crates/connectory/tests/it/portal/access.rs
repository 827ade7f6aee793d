//! What holds for every page: who may see it, what a browser may do with it, and that text stays text.

use connectory_testbed::Reply;

use super::PROJECT;
use super::scene::{MARKUP, Scene, Takes};
use crate::start;

#[tokio::test]
async fn no_page_is_shown_to_a_stranger_or_beyond_a_role() {
    let scene = Scene::new().await;
    for path in scene.paths() {
        let page = scene.server.browser().open(&path).await;
        assert_eq!(page.status, 401, "{path}");
        for page in [page, scene.admin.open(&path).await.success()] {
            let policy = page.header("content-security-policy").unwrap();
            assert!(
                policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'")
            );
            assert!(!policy.contains("unsafe"), "{policy}");
            assert_eq!(page.header("cache-control"), Some("no-store"));
        }
    }
    for (role, held) in [("approver", Takes::Member), ("manager", Takes::Manager)] {
        let browser = scene.server.add_user_with_role(role, role).await.browser().await;
        for page in scene.pages() {
            let expected = if held >= page.takes { 200 } else { 403 };
            assert_eq!(browser.open(&page.path).await.status, expected, "{role} at {}", page.path);
        }
    }

    scene.server.cli(["project", "create", "other"]).await.unwrap();
    let outsider = scene.server.in_project("other").add_user_with_role("olga", "manager").await;
    let outsider = outsider.browser().await;
    for path in scene.paths().iter().filter(|path| path.starts_with(PROJECT)) {
        assert_eq!(outsider.open(path).await.status, 404, "{path}");
    }
    assert_eq!(outsider.open(&scene.approval).await.status, 404);
    assert!(!outsider.open("/").await.success().text().contains("things"));
}

#[tokio::test]
async fn no_form_is_taken_from_another_site_or_beyond_a_role() {
    let scene = Scene::new().await;
    let member = scene.server.add_user("mia").await.browser().await;
    let token = member.open("/account").await.press("Create a key");
    let token = token.value("form_token").unwrap();
    let open_to_members = ["/account", "/try", "/key", "/own/consent"];
    let mut tried = 0;
    for path in scene.paths() {
        for form in scene.admin.open(&path).await.forms() {
            // The public catalog is on the internet, at which no test aims.
            let is_exempt =
                ["/sync", "/sign-out"].iter().any(|it| form.action.path().ends_with(it));
            if form.value("form_token").is_none() || is_exempt {
                continue;
            }
            let (target, admin) = (form.action.path().to_owned(), &scene.admin);
            let foreign = form.clone().sent_from("https://elsewhere.example");
            assert_eq!(admin.submit(foreign).await.status, 403, "{target}");
            let tokenless = admin.submit(form.clone().without("form_token")).await;
            assert!(tokenless.status.is_client_error(), "{target}");
            if !open_to_members.iter().any(|ending| target.ends_with(ending)) {
                let reply = member.submit(form.set("form_token", token)).await;
                assert!(reply.status.is_client_error(), "a member at {target}: {reply}");
            }
            tried += 1;
        }
    }
    assert!(tried > 25, "only {tried} forms were found");
}

#[track_caller]
fn assert_is_text(page: &Reply, carries_markup: bool) {
    assert_eq!(page.texts(".planted, [style], script:not([src])"), [""; 0], "{}", page.url);
    for link in page.attributes("a", "href") {
        assert!(
            link.starts_with(['/', '?', '#']) || link.starts_with("http://127.0.0.1"),
            "{link}"
        );
    }
    // A definition's prose may lose its tags on the way in, and keeps the rest.
    assert!(!carries_markup || page.text().contains(r#""'>"#), "{page}");
}

#[tokio::test]
async fn markup_in_a_definition_an_argument_or_a_name_stays_text() {
    let scene = Scene::new().await;
    let admin = &scene.admin;
    for page in scene.pages() {
        assert_is_text(&admin.open(&page.path).await.success(), page.has_markup);
    }
    assert_is_text(&admin.open(&scene.consent).await, true);
    assert_is_text(&admin.open(&scene.end_user_link("17").await).await, true);
    let approval = admin.open(&scene.approval).await;
    assert_is_text(&approval, true);
    assert_eq!(approval.texts("h1"), [format!("{MARKUP} asks to run make")]);
    assert_eq!(approval.texts(".given dd"), [MARKUP]);

    let actions = admin.open(&format!("{PROJECT}/connections/things/actions")).await;
    for button in ["Rules", "Review"] {
        assert_is_text(&admin.submit(actions.press(button)).await.success(), true);
    }
    let trial = admin.open(&format!("{PROJECT}/servers/things/try?tool=list")).await;
    let reply = admin.submit(trial.press("Run").set("arguments.sort", MARKUP)).await;
    assert_eq!(reply.texts("#outcome pre"), [MARKUP]);
    let search = admin.open("/catalog").await.press("Search").set("q", MARKUP);
    assert_eq!(admin.submit(search).await.attributes("#q", "value"), [MARKUP]);
    assert_is_text(&scene.server.person(MARKUP).await.browser().await.open("/account").await, true);
}

#[tokio::test]
async fn static_files_are_open_to_all_and_kept_by_their_version() {
    let server = start().await;
    let page = super::admin_browser(&server).await.open("/").await;
    let files = [page.attributes("link", "href"), page.attributes("script", "src")].concat();
    assert_eq!(files.len(), 4);
    for url in files {
        let file = server.anonymous().get(&url).await.success();
        assert!(file.header("cache-control").unwrap().contains("immutable"));
        let other_version = server.anonymous().get(&format!("{url}0")).await;
        assert_eq!(other_version.header("cache-control"), Some("no-cache"));
    }
}
