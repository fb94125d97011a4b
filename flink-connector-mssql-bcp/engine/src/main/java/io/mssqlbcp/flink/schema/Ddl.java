package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.MssqlOptions.TableKind;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.List;

/** Statements that make, change and remove tables. */
public record Ddl(Session session) {
    public boolean exists(TableName table) throws SQLException {
        return objectId(table) != 0;
    }

    /** 0 if there is no such object. */
    public long objectId(TableName table) throws SQLException {
        return session.number("SELECT OBJECT_ID(?)", table.forObjectId());
    }

    public boolean schemaExists(String schema) throws SQLException {
        return session.number("SELECT SCHEMA_ID(?)", schema) != 0;
    }

    public void createSchema(String schema) throws SQLException {
        session.update("CREATE SCHEMA " + Sql.quote(schema));
    }

    public void dropSchema(String schema) throws SQLException {
        session.update("DROP SCHEMA " + Sql.quote(schema));
    }

    /** A foreign key from another schema makes it fail, so the session should be transactional. */
    public void dropTablesAndViews(String schema) throws SQLException {
        String sql =
                "SELECT OBJECT_NAME(parent_object_id), name FROM sys.foreign_keys WHERE schema_id ="
                        + " SCHEMA_ID(?)";
        Session.RowReader<String> drop =
                row ->
                        Sql.of(
                                "ALTER TABLE {child} DROP CONSTRAINT {foreignKey}",
                                new TableName(schema, row.getString(1)),
                                Sql.quote(row.getString(2)));
        for (String statement : new CatalogViews(session).query(sql, drop, schema)) {
            session.update(statement);
        }
        Listings listings = new Listings(session);
        for (String view : listings.views(schema)) {
            session.update("DROP VIEW " + new TableName(schema, view));
        }
        for (String table : listings.tables(schema)) {
            drop(new TableName(schema, table));
        }
    }

    /** Several statements, so the session should be transactional. */
    public void create(TableName table, TableDefinition definition) throws SQLException {
        session.update(definition.statement(table));
        if (definition.kind() == TableKind.COLUMNSTORE) {
            Index.COLUMNSTORE.create(session, table, table);
        }
        if (!table.isTemp()) {
            definition.properties().addTo(session, table, definition.columns());
        }
    }

    public void createHeap(TableName table, List<SqlColumn> columns) throws SQLException {
        session.update("CREATE TABLE " + table + " (" + Sql.definitions(table, columns) + ")");
    }

    public void addColumns(TableName table, List<SqlColumn> columns, ExtendedProperties properties)
            throws SQLException {
        for (SqlColumn column : columns) {
            new Alteration(session, table).alterTable("ADD " + Sql.definition(table, column));
        }
        properties.addToColumns(session, table, columns);
    }

    public void drop(TableName table) throws SQLException {
        new SchemaLocks(session).alter(table, "DROP TABLE " + table);
    }

    public void dropIfExists(TableName table) throws SQLException {
        session.update("DROP TABLE IF EXISTS " + table);
    }

    public void truncate(TableName table) throws SQLException {
        new SchemaLocks(session).alter(table, "TRUNCATE TABLE " + table);
    }

    /** By {@code TRUNCATE}, unless that is sure to be refused or would take too much. */
    public void empty(TableDescription table) throws SQLException {
        if (table.isTruncatable() && !new TableFeatures(session, table.name()).needsDeletes()) {
            truncate(table.name());
        } else {
            deleteWithoutCascade(table, " FROM " + table.name());
        }
    }

    /**
     * Runs {@code DELETE + from} and returns its count, unless rows of other tables would go too.
     */
    public long deleteWithoutCascade(TableDescription table, String from) throws SQLException {
        if (table.rules().cascades()) {
            throw new PermanentException(
                    "Deleting the rows of "
                            + table.name()
                            + " would change other tables, through a foreign key with an ON DELETE"
                            + " action. Overwrite it with rows that have its primary key, or delete"
                            + " its rows with T-SQL.");
        }
        if (!table.view() && hasHiddenChild(table.name())) {
            throw new PermanentException(
                    "A foreign key that the login may not see points to "
                            + table.name()
                            + ", so deleting its rows might change another table. Grant VIEW"
                            + " DEFINITION on that table.");
        }
        return deleteIfAny("DELETE", from);
    }

    /** Runs {@code delete + from} only if it would meet a row: a trigger fires even for none. */
    public long deleteIfAny(String delete, String from, Object... parameters) throws SQLException {
        return session.hasRows(from, parameters) ? session.change(delete + from, parameters) : 0;
    }

    private boolean hasHiddenChild(TableName table) throws SQLException {
        long id = objectId(table);
        return session.number("SELECT OBJECTPROPERTY(?, 'TableHasForeignRef')", (int) id) == 1
                && !new CatalogViews(session)
                        .has("sys.foreign_keys WHERE referenced_object_id = ?", id);
    }

    /**
     * Switches constraints off or on. Those that were off are left untrusted, as BCP leaves them.
     */
    public void setConstraints(TableName table, List<String> names, boolean on)
            throws SQLException {
        alterEach(table, on ? "CHECK CONSTRAINT" : "NOCHECK CONSTRAINT", names);
    }

    public void setTriggers(TableName table, List<String> names, boolean on) throws SQLException {
        alterEach(table, on ? "ENABLE TRIGGER" : "DISABLE TRIGGER", names);
    }

    private void alterEach(TableName table, String action, List<String> names) throws SQLException {
        for (String name : names) {
            new Alteration(session, table).alterTable(action + " " + Sql.quote(name));
        }
    }
}
