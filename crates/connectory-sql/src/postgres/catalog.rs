//! What is asked of PostgreSQL about its tables and the account.

use crate::engine::Catalog;

/// Looks at every role that the login can become, since a statement can switch to any of them.
pub(super) const ACCOUNT: &str = "
    with own as (select * from pg_roles where pg_has_role(session_user, oid, 'member'))
    select coalesce(
        (select 'is a superuser' from own where rolsuper limit 1),
        (select 'is in the role ' || rolname from own
         where rolname in
             ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
         limit 1),
        (select 'may manage replication' from own where rolreplication limit 1),
        (select 'may call ' || proname from pg_proc p, own
         where proname in ('pg_read_file', 'pg_read_binary_file', 'pg_ls_dir', 'lo_import',
                           'lo_export', 'pg_file_write', 'dblink', 'dblink_exec', 'dblink_connect',
                           'dblink_connect_u')
           and has_function_privilege(own.oid, p.oid, 'execute')
           -- adminpack's older wrappers are open to all, and call what is not.
           and prolang <> (select oid from pg_language where lanname = 'sql')
         limit 1)
    ) as privilege,
    current_setting('server_version_num')::int < 160000 and exists (
        select from pg_sequence, own
        where has_sequence_privilege(own.oid, seqrelid, 'usage, update')
    ) as can_lift_read_only";

/// What each statement about one table starts with. A name works as it would in SQL, or as it is
/// spelt in the catalog.
macro_rules! about_table {
    ($sql:literal) => {
        concat!(
            "with t as (
                select c.*, nspname from pg_class c join pg_namespace n on n.oid = relnamespace,
                lateral (select array[c.oid::regclass::text,
                                      format('%I.%I', nspname, relname),
                                      nspname || '.' || relname,
                                      relname::text] as names) spelt
                where relkind in ('r', 'p', 'v', 'm', 'f') and array[$1::text, lower($1)] && names
                order by array_position(names, $1), array_position(names, lower($1)), c.oid
                limit 1)",
            $sql
        )
    };
}

pub(super) const CATALOG: Catalog = Catalog {
    tables: r"
        select c.oid::regclass::text as name,
               case relkind when 'v' then 'view' when 'm' then 'materialized view'
                            when 'f' then 'foreign table' else 'table' end as kind,
               case when relkind <> 'v' and reltuples >= 0 then reltuples::bigint end
                   as estimated_rows,
               description as comment
        from pg_class c
        join pg_namespace n on n.oid = relnamespace
        left join pg_description d
            on (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, 0)
        where relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition
          and nspname <> 'information_schema' and nspname not like 'pg\_%'
          and has_schema_privilege(n.oid, 'usage')
          and has_any_column_privilege(c.oid, 'select, insert, update')
          and strpos(lower(concat(nspname, '.', relname, ' ', description)), lower($1)) > 0
        order by nspname, relname",
    table: about_table!(
        "select oid::regclass::text as name,
                case relkind when 'v' then 'view' when 'm' then 'materialized view'
                             when 'f' then 'foreign table' else 'table' end as kind,
                obj_description(oid, 'pg_class') as comment,
                (select array_agg(attname::text order by position)
                 from pg_constraint, unnest(conkey) with ordinality k(number, position), pg_attribute
                 where conrelid = t.oid and contype = 'p' and (attrelid, attnum) = (t.oid, number))
                    as primary_key,
                (select array_agg(pg_get_constraintdef(k.oid, true) order by conname)
                 from pg_constraint k where conrelid = t.oid and contype = 'c') as checks
         from t"
    ),
    columns: about_table!(
        "select attname as name, format_type(atttypid, atttypmod) as type,
                not attnotnull as nullable,
                case when attidentity <> '' then 'identity' else pg_get_expr(adbin, adrelid) end
                    as default,
                (select array_agg(enumlabel::text order by enumsortorder)
                 from pg_enum where enumtypid = atttypid) as values,
                col_description(t.oid, attnum) as comment
         from t join pg_attribute on attrelid = t.oid
         left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
         where attnum > 0 and not attisdropped
         order by attnum"
    ),
    indexes: about_table!(
        "select i.relname as name,
                array(select pg_get_indexdef(indexrelid, k, true)
                      from generate_series(1, indnkeyatts) k order by k) as columns,
                indisunique as unique, pg_get_expr(indpred, indrelid, true) as where
         from t join pg_index on indrelid = t.oid join pg_class i on i.oid = indexrelid
         order by 1"
    ),
    references: about_table!(
        "select array(select attname::text from unnest(conkey) with ordinality k(number, position)
                      join pg_attribute on (attrelid, attnum) = (conrelid, number)
                      order by position) as columns,
                confrelid::regclass::text as table,
                array(select attname::text from unnest(confkey) with ordinality k(number, position)
                      join pg_attribute on (attrelid, attnum) = (confrelid, number)
                      order by position) as its_columns
         from t join pg_constraint on conrelid = t.oid
         where contype = 'f' order by conname"
    ),
    referenced_by: about_table!(
        "select conrelid::regclass::text as table,
                array(select attname::text from unnest(conkey) with ordinality k(number, position)
                      join pg_attribute on (attrelid, attnum) = (conrelid, number)
                      order by position) as its_columns
         from t join pg_constraint on confrelid = t.oid
         where contype = 'f' and conparentid = 0 order by 1, conname"
    ),
};
