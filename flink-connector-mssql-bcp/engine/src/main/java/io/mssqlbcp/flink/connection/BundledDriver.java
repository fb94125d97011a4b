package io.mssqlbcp.flink.connection;

import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import java.net.URLClassLoader;
import java.sql.SQLException;
import org.apache.flink.configuration.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver, kept from outliving a job or a session that brought it in a jar of its own.
 *
 * <p>Loading the driver registers it with {@code DriverManager}, which would hold that class loader
 * for ever. The user's code may need the registration for as long as it runs, and only tasks have a
 * release hook. But every process of Flink closes a loader that it is done with, so a thread waits
 * for that.
 */
final class BundledDriver {
    private static final Logger LOG = LoggerFactory.getLogger(BundledDriver.class);
    private static final long POLL_MILLIS = 1000;

    static final SQLServerDriver INSTANCE = new SQLServerDriver();

    static {
        if (BundledDriver.class.getClassLoader() instanceof URLClassLoader loader
                && loader == SQLServerDriver.class.getClassLoader()
                && loader != Configuration.class.getClassLoader()) {
            Thread thread = new Thread(() -> deregisterOnClose(loader), "mssql-bcp-unloader");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private BundledDriver() {}

    private static void deregisterOnClose(URLClassLoader loader) {
        String ownFile = BundledDriver.class.getName().replace('.', '/') + ".class";
        try {
            // A closed loader finds nothing.
            while (loader.findResource(ownFile) != null) {
                Thread.sleep(POLL_MILLIS);
            }
            SQLServerDriver.deregister();
        } catch (InterruptedException | SQLException e) {
            LOG.warn("mssql-jdbc stays registered, so its class loader cannot be unloaded.", e);
        }
    }
}
