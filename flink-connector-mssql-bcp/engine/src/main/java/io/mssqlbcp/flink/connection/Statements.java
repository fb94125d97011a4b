package io.mssqlbcp.flink.connection;

import com.google.errorprone.annotations.CompileTimeConstant;
import io.mssqlbcp.flink.common.SqlVocabulary;
import java.sql.SQLException;

/** Writes T-SQL from templates in a {@link SqlVocabulary} of its own, and runs it. */
public interface Statements {
    Session session();

    SqlVocabulary words();

    default String sql(@CompileTimeConstant String template, Object... values) {
        return words().fill(template, values);
    }

    default void execute(@CompileTimeConstant String template, Object... values)
            throws SQLException {
        session().update(sql(template, values));
    }

    /** Returns how many rows the statement has changed. */
    default long change(@CompileTimeConstant String template, Object... values)
            throws SQLException {
        return session().change(sql(template, values));
    }

    default long number(@CompileTimeConstant String template, Object... values)
            throws SQLException {
        return session().number(sql(template, values));
    }
}
