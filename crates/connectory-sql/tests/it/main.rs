//! The connectors against real PostgreSQL, MariaDB and MySQL, with an account that may write.

mod catalog;
mod changes;
mod connection;
mod impostor;
mod reads;
mod sessions;
mod tls;
mod values;

/// Makes each story a test on each engine. Those of one engine run together, and share its server.
macro_rules! on_every_engine {
    ($($module:ident: [$($story:ident),* $(,)?],)*) => {
        on_every_engine!(@ mariadb Mariadb "needs MariaDB" $($($module $story)*)*);
        on_every_engine!(@ mysql Mysql "needs MySQL" $($($module $story)*)*);
        on_every_engine!(@ postgres Postgres "needs PostgreSQL" $($($module $story)*)*);
    };
    (@ $name:ident $engine:ident $needs:literal $($module:ident $story:ident)*) => {
        mod $name {$(
            #[tokio::test]
            #[ignore = $needs]
            async fn $story() {
                let shop = connectory_testbed::Shop::new(connectory_testbed::Engine::$engine).await;
                crate::$module::$story(&shop, shop.server.engine()).await;
            }
        )*}
    };
}

on_every_engine! {
    catalog: [tables_are_listed_and_described],
    changes: [
        a_change_is_committed_and_counted,
        a_change_whose_commit_is_lost_is_unknown_and_not_sent_again,
        a_change_that_is_out_of_time_is_rolled_back,
        an_estimate_runs_nothing,
        a_managers_statement_binds_its_parameters_and_is_checked,
    ],
    reads: [
        no_known_bypass_changes_anything,
        every_form_of_read_runs,
        errors_keep_the_databases_words,
        a_privileged_account_is_noticed_and_writes_no_file,
    ],
    sessions: [
        nothing_that_a_call_sets_reaches_the_next,
        a_huge_result_stops_at_a_whole_row,
        a_read_is_cancelled_when_out_of_time_or_dropped,
        a_login_has_a_bounded_number_of_sessions_that_close_when_idle,
        a_restart_costs_no_call,
    ],
    tls: [each_sslmode_verifies_what_it_says],
    values: [awkward_values_are_exact, any_value_comes_back_as_it_went_in],
}
