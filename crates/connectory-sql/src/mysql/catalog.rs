//! What is asked of MySQL about the tables of the connection's database.

use crate::engine::Catalog;

pub(super) const CATALOG: Catalog = Catalog {
    tables: "
        select table_name as name, if(table_type = 'VIEW', 'view', 'table') as kind,
               table_rows as estimated_rows,
               if(table_type = 'VIEW', null, nullif(table_comment, '')) as comment
        from information_schema.tables
        where table_schema = database()
          and instr(lower(concat(convert(table_name using utf8mb4), ' ',
                                 convert(table_comment using utf8mb4))) collate utf8mb4_bin,
                    lower(?)) > 0
        order by table_name",
    table: "
        select table_name as name, if(table_type = 'VIEW', 'view', 'table') as kind,
               if(table_type = 'VIEW', null, nullif(table_comment, '')) as comment,
               (select concat('[', group_concat(json_quote(column_name) order by seq_in_index), ']')
                from information_schema.statistics s
                where s.table_schema = database() and s.table_name = t.table_name
                  and index_name = 'PRIMARY') as primary_key
        from information_schema.tables t
        where table_schema = database() and table_name = ?",
    columns: "
        select column_name as name, convert(column_type using utf8mb4) as type,
               if(is_nullable = 'YES', 'true', 'false') as nullable,
               nullif(convert(column_default using utf8mb4), 'NULL') as `default`,
               nullif(extra, '') as extra,
               nullif(convert(column_comment using utf8mb4), '') as comment
        from information_schema.columns
        where table_schema = database() and table_name = ?
        order by ordinal_position",
    indexes: "
        select index_name as name,
               concat('[', group_concat(json_quote(column_name) order by seq_in_index), ']')
                   as columns,
               if(max(non_unique), 'false', 'true') as `unique`
        from information_schema.statistics
        where table_schema = database() and table_name = ?
        group by index_name order by index_name",
    references: "
        select concat('[', group_concat(json_quote(column_name) order by ordinal_position), ']')
                   as columns,
               referenced_table_name as `table`,
               concat('[', group_concat(json_quote(referenced_column_name)
                                        order by ordinal_position), ']') as its_columns
        from information_schema.key_column_usage
        where table_schema = database() and table_name = ? and referenced_table_name is not null
        group by constraint_name, referenced_table_name order by constraint_name",
    referenced_by: "
        select table_name as `table`,
               concat('[', group_concat(json_quote(column_name) order by ordinal_position), ']')
                   as its_columns
        from information_schema.key_column_usage
        where table_schema = database() and referenced_table_schema = database()
          and referenced_table_name = ?
        group by table_name, constraint_name order by table_name, constraint_name",
};
