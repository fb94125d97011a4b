package io.mssqlbcp.flink.internals;

import static java.util.Objects.requireNonNull;

import com.microsoft.sqlserver.jdbc.SQLServerConnection;
import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Iterator;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Sends our own bulk bytes over a connection of mssql-jdbc, which has no public way to do that.
 *
 * <p>The code that needs the driver's package-private classes is compiled into its package, but
 * cannot be loaded from the class path there, because the driver's jar is signed. So its bytes are
 * defined through the driver's own lookup, once per class loader of the driver.
 */
public final class DriverBridge {
    private static final String PACKAGE = "com.microsoft.sqlserver.jdbc.";
    private static final String COMMAND = "FlinkBcpCommandV2";

    private static @Nullable DriverBridge instance;

    private final Method send;
    private final Field channel;
    private final Field socket;

    /** The bridge, or a refusal if the driver on the class path does not fit it. */
    public static synchronized DriverBridge get() {
        if (instance == null) {
            try {
                instance = new DriverBridge();
            } catch (ReflectiveOperationException | IOException | LinkageError e) {
                throw unfit(e);
            }
        }
        return instance;
    }

    private static IllegalStateException unfit(Throwable cause) {
        SQLServerDriver driver = new SQLServerDriver();
        return new IllegalStateException(
                "The connector cannot send bulk rows through mssql-jdbc "
                        + driver.getMajorVersion()
                        + "."
                        + driver.getMinorVersion()
                        + ". Take the jar that has it off the class path, or put version 12.2 to"
                        + " 13.6 ahead of it.",
                cause);
    }

    private DriverBridge() throws ReflectiveOperationException, IOException {
        MethodHandles.Lookup lookup =
                MethodHandles.privateLookupIn(SQLServerConnection.class, MethodHandles.lookup());
        define(lookup, COMMAND + "$Response");
        Class<?> command = define(lookup, COMMAND);
        send =
                command.getDeclaredMethod(
                        "send",
                        SQLServerConnection.class,
                        String.class,
                        int.class,
                        byte[].class,
                        Iterator.class,
                        boolean.class);
        send.setAccessible(true);
        Method link = command.getDeclaredMethod("link");
        link.setAccessible(true);
        link.invoke(null);
        channel = SQLServerConnection.class.getDeclaredField("tdsChannel");
        channel.setAccessible(true);
        socket = channel.getType().getDeclaredField("tcpSocket");
        socket.setAccessible(true);
    }

    private static Class<?> define(MethodHandles.Lookup lookup, String name)
            throws ReflectiveOperationException, IOException {
        String resource = "/" + (PACKAGE + name).replace('.', '/') + ".class";
        try (InputStream in =
                requireNonNull(DriverBridge.class.getResourceAsStream(resource), resource)) {
            return lookup.defineClass(in.readAllBytes());
        } catch (LinkageError alreadyDefined) {
            // An earlier job defined it in a driver that jobs share.
            return lookup.findClass(PACKAGE + name);
        }
    }

    /**
     * Runs an {@code INSERT BULK} statement, and returns the row count that the server reports.
     *
     * @param wholeDoneToken whether the server needs the closing token in a single packet
     */
    public long send(
            SQLServerConnection connection,
            String statement,
            int columnCount,
            byte[] columns,
            Iterator<ByteBuffer> rows,
            boolean wholeDoneToken)
            throws SQLException {
        try {
            return (long)
                    send.invoke(
                            null,
                            connection,
                            statement,
                            columnCount,
                            columns,
                            rows,
                            wholeDoneToken);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof SQLException failure) {
                throw failure;
            }
            // The message is unfinished, so nothing else can use this connection.
            cut(connection);
            if (e.getCause() instanceof LinkageError) {
                throw unfit(e.getCause());
            }
            throw new IllegalStateException("A bulk load stopped before its end.", e.getCause());
        } catch (IllegalAccessException e) {
            throw unfit(e);
        }
    }

    /** Closes the socket. The driver's own {@code abort} waits for a blocked TLS write. */
    public void cut(SQLServerConnection connection) {
        try {
            Object tdsChannel = channel.get(connection);
            if (tdsChannel != null) {
                IOUtils.closeSocket((Socket) socket.get(tdsChannel));
            }
        } catch (IllegalAccessException e) {
            throw unfit(e);
        }
    }
}
