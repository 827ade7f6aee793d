use connectory_testbed::{Answer, Browser, Recorder};

const PAGE: &str = r#"<form method="post" action="/save">
    <input type="hidden" name="token" value="a&amp;b"> <input name="title"> <input name="off" disabled>
    <input type="checkbox" name="tag" value="x" checked> <input type="checkbox" name="tag" value="y">
    <select name="role"><option>member<option selected>admin</select> <textarea name="text">hi</textarea>
    <button name="do" value="yes">Save</button> <button formaction="/cancel">Not <b>now</b></button>
</form>"#;

async fn start() -> (Recorder, Browser) {
    let site = Recorder::start().await;
    site.always("/", Answer::body("text/html", PAGE).header("set-cookie", "session=1"));
    let browser = Browser::new(site.url());
    (site, browser)
}

#[tokio::test]
async fn a_form_is_sent_with_its_defaults_cookies_and_origin() {
    let (site, browser) = start().await;
    let page = browser.open("/").await;

    browser.submit(page.form().set("title", "A plan")).await;
    let sent = site.last();
    assert_eq!(sent.text(), "token=a%26b&tag=x&role=admin&text=hi&title=A+plan&do=yes");
    assert_eq!(sent.header("cookie"), Some("session=1"));
    assert_eq!(sent.header("origin"), Some(site.url()));
    assert_eq!(sent.header("sec-fetch-site"), Some("same-origin"));

    browser.submit(page.press("Not now").sent_from("https://elsewhere.example")).await;
    let sent = site.last();
    assert_eq!((sent.path(), sent.form("do")), ("/cancel", None));
    assert_eq!(sent.header("origin"), Some("https://elsewhere.example"));
    assert_eq!(sent.header("sec-fetch-site"), Some("cross-site"));
}

#[tokio::test]
async fn redirects_are_followed_until_the_stop() {
    let (site, browser) = start().await;
    let provider = Recorder::start().await;
    let callback = format!("{}/callback?code=1", site.url());
    site.always("/save", Answer::redirect(303, provider.url()));
    provider.always("*", Answer::redirect(302, &callback));

    let stopped = browser.stopping_before("/callback").confirm("/").await;
    assert_eq!(stopped.location().unwrap().as_str(), callback);
    assert!(site.requests("/callback").is_empty());

    assert_eq!(browser.confirm("/").await.url.as_str(), callback);
    assert_eq!(site.last().header("sec-fetch-site"), Some("same-site"));
}
