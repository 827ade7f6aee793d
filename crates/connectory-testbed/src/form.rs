//! Reading a page as a person would: its text, its links, and its forms.

use scraper::{ElementRef, Html, Selector};
use url::Url;

use crate::Reply;

impl Reply {
    /// The text of the page's body, with white space collapsed.
    pub fn text(&self) -> String {
        self.texts("body").concat()
    }

    /// The text of each element that a CSS selector matches.
    pub fn texts(&self, css: &str) -> Vec<String> {
        Html::parse_document(&self.body).select(&selector(css)).map(text_of).collect()
    }

    /// One attribute of each element that a CSS selector matches.
    pub fn attributes(&self, css: &str, name: &str) -> Vec<String> {
        let (page, selector) = (Html::parse_document(&self.body), selector(css));
        page.select(&selector).filter_map(|element| Some(element.attr(name)?.to_owned())).collect()
    }

    /// Where the first link whose text holds `label` leads.
    #[track_caller]
    pub fn link(&self, label: &str) -> String {
        let mut links = self.texts("a[href]").into_iter().zip(self.attributes("a[href]", "href"));
        let Some((_, target)) = links.find(|(text, _)| text.contains(label)) else {
            panic!("no link {label:?}: {self}");
        };
        self.url.join(&target).expect("a valid link").into()
    }

    pub fn forms(&self) -> Vec<Form> {
        let page = Html::parse_document(&self.body);
        page.select(&selector("form")).map(|form| Form::read(self, form)).collect()
    }

    /// The page's one POST form, with its first button pressed.
    #[track_caller]
    pub fn form(&self) -> Form {
        let mut forms = self.forms();
        forms.retain(|form| form.method == "POST");
        assert_eq!(forms.len(), 1, "expected one POST form: {self}");
        forms.remove(0)
    }

    /// The first form that has a button with this label, with that button pressed.
    #[track_caller]
    pub fn press(&self, label: &str) -> Form {
        for mut form in self.forms() {
            if let Some(index) = form.buttons.iter().position(|button| button.label == label) {
                form.pressed = index;
                return form;
            }
        }
        panic!("no button {label:?}: {self}");
    }
}

/// A form as a browser would send it, for [`Browser::submit`](crate::Browser::submit).
#[derive(Clone, Debug)]
#[must_use = "a form does nothing until it is submitted"]
pub struct Form {
    pub action: Url,
    pub(crate) method: String,
    /// The page that it is sent from.
    pub(crate) page: Url,
    /// The `Origin` header.
    pub(crate) origin: String,
    /// Every name that a control has, whether or not it would be sent.
    controls: Vec<String>,
    fields: Vec<(String, String)>,
    buttons: Vec<Button>,
    pressed: usize,
}

#[derive(Clone, Debug)]
struct Button {
    label: String,
    field: Option<(String, String)>,
    action: Option<Url>,
}

impl Form {
    fn read(page: &Reply, element: ElementRef) -> Self {
        let resolve = |target: &str| page.url.join(target).expect("a valid form action");
        // Under this policy browsers hide the origin, even from the page's own server.
        let origin = match page.header("referrer-policy") {
            Some("no-referrer") => "null".to_owned(),
            _ => page.url.origin().ascii_serialization(),
        };
        let mut form = Self {
            action: resolve(element.attr("action").unwrap_or_default()),
            method: element.attr("method").unwrap_or("GET").to_uppercase(),
            page: page.url.clone(),
            origin,
            controls: Vec::new(),
            fields: Vec::new(),
            buttons: Vec::new(),
            pressed: 0,
        };
        let submits = selector("button:not([type]), [type=submit]");
        for control in
            element.select(&selector(":is(input, textarea, select, button):not([disabled])"))
        {
            let name = control.attr("name").map(str::to_owned);
            if submits.matches(&control) {
                let value = control.attr("value").unwrap_or_default().to_owned();
                let label = Some(text_of(control)).filter(|text| !text.is_empty());
                form.buttons.push(Button {
                    label: label.unwrap_or_else(|| value.clone()),
                    field: name.map(|name| (name, value)),
                    action: control.attr("formaction").map(resolve),
                });
            } else if let Some(name) = name {
                form.fields.extend(value_of(control).map(|value| (name.clone(), value)));
                form.controls.push(name);
            }
        }
        form
    }

    /// The value that would be sent under this name.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    /// The buttons' labels, in order.
    pub fn buttons(&self) -> Vec<&str> {
        self.buttons.iter().map(|button| button.label.as_str()).collect()
    }

    /// The name and value that the pressed button sends.
    pub fn pressed(&self) -> Option<(&str, &str)> {
        let (name, value) = self.buttons.get(self.pressed)?.field.as_ref()?;
        Some((name, value))
    }

    pub fn posts(&self) -> bool {
        self.method == "POST"
    }

    /// Whether it has a control of this name, ticked or not.
    pub fn has(&self, name: &str) -> bool {
        self.controls.iter().any(|own| own == name)
    }

    /// The same form, with its button of this label pressed.
    #[track_caller]
    pub fn pressing(self, label: &str) -> Self {
        let pressed = self.buttons.iter().position(|button| button.label == label);
        Self { pressed: pressed.expect("a button with this label"), ..self }
    }

    /// Fills in a control, which the form must have.
    #[track_caller]
    pub fn set(self, name: &str, value: &str) -> Self {
        assert!(self.has(name), "no {name:?} in {:?}", self.controls);
        self.without(name).with(name, value)
    }

    /// Sends one more value, as ticking one of several checkboxes does.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.fields.retain(|(field, _)| field != name);
        self
    }

    /// Gives the headers of a copy of this form on a page at that origin, which is never dialled.
    /// Cookies are sent all the same, so the server's own checks are what is tested.
    pub fn sent_from(self, origin: &str) -> Self {
        Self { page: origin.parse().expect("an origin"), origin: origin.to_owned(), ..self }
    }

    /// The target and the fields, as the pressed button makes them.
    pub(crate) fn submission(&self) -> (Url, Vec<(String, String)>) {
        let button = self.buttons.get(self.pressed);
        let action = button.and_then(|button| button.action.as_ref()).unwrap_or(&self.action);
        let fields = self.fields.iter().chain(button.and_then(|button| button.field.as_ref()));
        (action.clone(), fields.cloned().collect())
    }
}

/// What a control sends if it is left alone.
fn value_of(control: ElementRef) -> Option<String> {
    let value = control.attr("value");
    match (control.value().name(), control.attr("type")) {
        ("textarea", _) => Some(control.text().collect()),
        ("select", _) => {
            let first = |css| control.select(&selector(css)).next();
            let option = first("option[selected]").or_else(|| first("option"))?;
            Some(option.attr("value").map_or_else(|| text_of(option), str::to_owned))
        }
        (_, Some("checkbox" | "radio")) => {
            control.attr("checked").map(|_| value.unwrap_or("on").to_owned())
        }
        (_, Some("button" | "reset" | "file")) => None,
        _ => Some(value.unwrap_or_default().to_owned()),
    }
}

fn selector(css: &str) -> Selector {
    Selector::parse(css).unwrap_or_else(|error| panic!("bad selector {css:?}: {error}"))
}

fn text_of(element: ElementRef) -> String {
    element.text().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}
