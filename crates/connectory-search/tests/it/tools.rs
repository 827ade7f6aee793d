//! What tool search does, one behaviour at a time.

use crate::toolbox::{Entry, Toolbox};

fn tracker() -> Toolbox {
    Toolbox(vec![
        Entry::remote("list_projects", "Lists the projects.", &[]),
        Entry::remote("search_users", "Finds people.", &["query"]),
        Entry::remote("list_tickets", "Lists a project's tickets.", &["project_id"]),
        Entry::remote("create_ticket", "Opens a ticket.", &["project_id", "title"]),
        Entry::remote("delete_ticket", "Deletes a ticket.", &["ticket_id"]),
        Entry::remote("assign", "Hands work over.", &["ticket_id", "user_id"]),
        Entry::remote("exportReportCSV", "Writes a résumé to OneDrive.", &[]),
        Entry::remote("get_weather", "The forecast.", &["city"]),
    ])
}

fn actions(toolbox: &Toolbox, query: &str, limit: usize) -> Vec<String> {
    toolbox.find(query, limit).iter().map(|entry| entry.action.clone()).collect()
}

#[test]
fn the_tool_that_is_asked_for_comes_first() {
    for (query, action) in [
        ("create a ticket", "create_ticket"),
        ("Create Ticket", "create_ticket"),
        ("remove the bug", "delete_ticket"),
        ("which tickets are there?", "list_tickets"),
        ("exporting reports", "exportReportCSV"),
        ("exportReportCSV", "exportReportCSV"),
        ("RESUME", "exportReportCSV"),
        ("onedrive", "exportReportCSV"),
        ("tickets/delete", "delete_ticket"),
        ("\u{feff} forecast\r\n", "get_weather"),
    ] {
        assert_eq!(actions(&tracker(), query, 1), [action], "{query}");
    }
}

#[test]
fn ids_are_traced_back_two_steps_without_hints() {
    let mut found = actions(&tracker(), "assign it to Ada Lovelace", 10);
    assert_eq!(found.remove(0), "assign");
    found.sort();
    assert_eq!(found, ["list_projects", "list_tickets", "search_users"]);
}

#[test]
fn each_clause_gets_its_tool() {
    let found = actions(&tracker(), "create a ticket, delete a ticket and get the forecast", 4);
    for action in ["create_ticket", "delete_ticket", "get_weather"] {
        assert!(found.iter().any(|found| found == action), "{found:?}");
    }
}

#[test]
fn steps_may_come_one_to_a_line() {
    let steps = ["Create a ticket", "Delete a ticket", "Get the forecast"];
    let as_sentences = actions(&tracker(), &steps.join(". "), 10);
    assert_eq!(actions(&tracker(), &format!("- {}", steps.join("\r\n- ")), 10), as_sentences);
}

#[test]
fn a_word_leads_to_the_api_that_the_other_words_fit() {
    let api = |name: &str, tools: [&str; 2]| {
        Toolbox(tools.map(|tool| Entry::remote(tool, "", &[])).into()).renamed(name)
    };
    let apis = [
        api("vault", ["move_entry", "list_passwords"]),
        api("board", ["move_card", "list_sprints"]),
    ];
    let toolbox: Toolbox = apis.into_iter().collect();
    for (query, wanted) in [
        ("list the passwords, and move one", "move_entry"),
        ("list the sprints, and move one", "move_card"),
    ] {
        let found = actions(&toolbox, query, 10);
        assert_eq!(found.iter().find(|action| action.starts_with("move")).unwrap(), wanted);
    }
}

#[test]
fn a_lookup_that_the_definition_names_is_followed() {
    let mut toolbox = tracker();
    assert_eq!(actions(&toolbox, "forecast", 10), ["get_weather"]);
    toolbox.0[7].hints.lookups.push("list_projects".into());
    assert_eq!(actions(&toolbox, "forecast", 10), ["get_weather", "list_projects"]);
}

#[test]
fn a_pinned_id_needs_no_supplier() {
    let mut toolbox = tracker();
    assert!(actions(&toolbox, "assign", 10).contains(&"search_users".into()));
    toolbox.0[5] = Entry::remote("assign", "Hands work over.", &["ticket_id"]);
    assert!(!actions(&toolbox, "assign", 10).contains(&"search_users".into()));
}

#[test]
fn ids_do_not_pass_between_apis() {
    let other = Toolbox(vec![Entry::remote("list_users", "Lists the gym's users.", &[])]);
    let toolbox: Toolbox = [other.renamed("gym"), tracker()].into_iter().collect();
    assert!(toolbox.find("assign", 10).iter().all(|entry| entry.connection == "remote"));
}

#[test]
fn copies_do_not_crowd_out_other_steps() {
    let toolbox: Toolbox = (0..30).map(|n| tracker().renamed(&format!("site{n}"))).collect();
    let found = actions(&toolbox, "assign it to Ada Lovelace", 10);
    for action in ["assign", "search_users", "list_tickets", "list_projects"] {
        assert!(found.iter().any(|found| found == action), "{found:?}");
    }
    assert_eq!(actions(&toolbox, "forecast", 100).len(), 30);
}

#[test]
fn a_named_connection_is_preferred() {
    for (names, query) in [
        (["tracker-home", "tracker-work"], "create a ticket in the work tracker"),
        (["tracker-1", "tracker-2"], "create a ticket in tracker-2"),
    ] {
        let toolbox: Toolbox = names.iter().map(|name| tracker().renamed(name)).collect();
        let found = toolbox.find(query, 2);
        assert_eq!(found[0].action, "create_ticket");
        assert!(found.iter().all(|entry| entry.connection == names[1]), "{query}");
    }
}

#[test]
fn nothing_asked_finds_nothing() {
    for query in ["", " \n", "?!", "the of a"] {
        assert_eq!(actions(&tracker(), query, 10), [""; 0], "{query:?}");
    }
    assert!(tracker().find("ticket", 0).is_empty());
    assert!(Toolbox::default().find("Find Ada", 10).is_empty());
}

#[test]
fn only_the_start_of_a_long_query_is_read() {
    let query = format!("forecast {} delete a ticket", "the ".repeat(1 << 18));
    assert_eq!(actions(&tracker(), &query, usize::MAX), ["get_weather"]);
}

fn office() -> Toolbox {
    let mut tools = tracker();
    tools.0.extend([
        Entry::remote("query", "Evaluates a PromQL expression against stored metrics.", &["expr"]),
        Entry::remote("list_tax_rates", "Lists the tax rates.", &[]),
        Entry::remote("read_file", "Returns a file's text.", &["path"]),
        Entry::remote("write_file", "Replaces a file's text.", &["path", "text"]),
        Entry::remote("line_chart", "Generates a line chart.", &["data"]),
        Entry::remote("chat_post_message", "Posts to a channel.", &["text"]),
        Entry::remote("huoche", "查询两个城市之间的高铁余票", &[]),
        Entry::remote("caipu", "按名称获取宫保鸡丁等菜的做法", &[]),
    ]);
    tools
}

#[test]
fn an_outcome_finds_the_steps_behind_it() {
    for (query, needed) in [
        ("Error rate high", &["query"][..]),
        ("Will I need an umbrella?", &["get_weather"]),
        (
            "Show the trend in ~/sales.txt and save it as out.md",
            &["read_file", "line_chart", "write_file"],
        ),
        ("Let #ops know", &["chat_post_message"]),
    ] {
        let found = actions(&office(), query, needed.len() + 1);
        assert!(needed.iter().all(|need| found.iter().any(|it| it == need)), "{query}: {found:?}");
    }
}

#[test]
fn chinese_and_english_find_each_other() {
    for (query, action) in [
        ("trains between cities", "huoche"),
        ("明天天气怎么样？", "get_weather"),
        ("宫保鸡丁", "caipu"),
    ] {
        assert_eq!(actions(&office(), query, 1), [action], "{query}");
    }
}
