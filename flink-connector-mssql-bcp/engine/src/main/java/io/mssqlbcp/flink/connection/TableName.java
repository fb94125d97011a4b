package io.mssqlbcp.flink.connection;

import java.io.Serializable;

/** A table of the connection's database. A temp table's schema is ignored, as the server does. */
public record TableName(String schema, String table) implements Serializable {
    public static final String DEFAULT_SCHEMA = "dbo";

    public static TableName temp(String table) {
        return new TableName(DEFAULT_SCHEMA, table);
    }

    public boolean isTemp() {
        return table.startsWith("#");
    }

    public boolean isGlobalTemp() {
        return table.startsWith("##");
    }

    /** As {@code OBJECT_ID} finds it. */
    public String forObjectId() {
        return (isTemp() ? "tempdb.." : "") + this;
    }

    /** Quoted, for T-SQL and for messages. */
    @Override
    public String toString() {
        return isTemp() ? Sql.quote(table) : Sql.quote(schema) + "." + Sql.quote(table);
    }
}
