package io.mssqlbcp.flink.procedure.check;

import io.mssqlbcp.flink.connection.PermanentException;
import java.sql.SQLException;

/**
 * One thing that the connector assumes of a server.
 *
 * @param action what to do if it does not hold
 */
record Check(String name, String action, Trial trial) {
    /** It may leave a transaction open, and the tables that it has named. */
    interface Trial {
        Finding run(Sandbox sandbox) throws SQLException, InterruptedException;
    }

    /** The server has done something else than the connector counts on. */
    static final class Broken extends PermanentException {
        private static final long serialVersionUID = 1L;

        Broken(String what) {
            super(what);
        }
    }

    static void require(boolean holds, String otherwise) throws Broken {
        if (!holds) {
            throw new Broken(otherwise);
        }
    }
}
