package com.microsoft.sqlserver.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.NullMarked;

/**
 * The part of {@code DriverBridge} that runs inside the driver's package. It may name only the
 * driver's classes and the JDK's. Raise the version in its name whenever it changes: a driver that
 * jobs share keeps the first class that was defined under a name.
 */
@NullMarked
final class FlinkBcpCommandV2 extends TDSCommand {
    private static final long serialVersionUID = 1L;

    /** Token, status, command and an eight-byte row count. */
    private static final int DONE_BYTES = 13;

    private final transient SQLServerConnection connection;
    private final String statement;
    private final int columnCount;
    private final byte[] columns;
    private final transient Iterator<ByteBuffer> rows;
    private final boolean wholeDoneToken;
    private long rowCount;

    private FlinkBcpCommandV2(
            SQLServerConnection connection,
            String statement,
            int columnCount,
            byte[] columns,
            Iterator<ByteBuffer> rows,
            boolean wholeDoneToken) {
        super("FlinkBcp", 0, 0);
        this.connection = connection;
        this.statement = statement;
        this.columnCount = columnCount;
        this.columns = columns;
        this.rows = rows;
        this.wholeDoneToken = wholeDoneToken;
    }

    @SuppressWarnings("unused") // DriverBridge calls it by reflection
    static long send(
            SQLServerConnection connection,
            String statement,
            int columnCount,
            byte[] columns,
            Iterator<ByteBuffer> rows,
            boolean wholeDoneToken)
            throws SQLServerException {
        connection.checkClosed();
        FlinkBcpCommandV2 command =
                new FlinkBcpCommandV2(
                        connection, statement, columnCount, columns, rows, wholeDoneToken);
        connection.executeCommand(command);
        return command.rowCount;
    }

    /**
     * The JVM looks a method up at its first call, so this does at start-up for all that are used.
     */
    @SuppressWarnings({"unused", "ReturnValueIgnored"}) // DriverBridge calls it by reflection
    static void link() throws ReflectiveOperationException {
        SQLServerConnection.class.getDeclaredMethod("checkClosed");
        SQLServerConnection.class.getDeclaredMethod("executeCommand", TDSCommand.class);
        SQLServerConnection.class.getDeclaredMethod("getServerSupportsColumnEncryption");
        SQLServerConnection.class.getDeclaredMethod("getTDSPacketSize");
        TDSCommand.class.getDeclaredConstructor(String.class, int.class, int.class);
        TDSCommand.class.getDeclaredMethod("startRequest", byte.class);
        TDSCommand.class.getDeclaredMethod("startResponse");
        TDSCommand.class.getDeclaredMethod("getLogContext");
        TDSWriter.class.getDeclaredMethod("sendEnclavePackage", String.class, ArrayList.class);
        TDSWriter.class.getDeclaredMethod("writeString", String.class);
        TDSWriter.class.getDeclaredMethod("writeByte", byte.class);
        TDSWriter.class.getDeclaredMethod("writeShort", short.class);
        TDSWriter.class.getDeclaredMethod("writeBytes", byte[].class);
        TDSWriter.class.getDeclaredMethod("writeBytes", byte[].class, int.class, int.class);
        TDSWriter.class.getDeclaredMethod("writePacket", int.class);
        TDSParser.class.getDeclaredMethod("parse", TDSReader.class, String.class);
        TDSParser.class.getDeclaredMethod("parse", TDSReader.class, TDSTokenHandler.class);
        TDSTokenHandler.class.getDeclaredConstructor(String.class);
        TDSTokenHandler.class.getDeclaredMethod("onDone", TDSReader.class);
        TDSReader.class.getDeclaredMethod("reset", TDSReaderMark.class);
        for (String read : List.of("mark", "readUnsignedByte", "readUnsignedShort", "readLong")) {
            TDSReader.class.getDeclaredMethod(read);
        }
    }

    @Override
    boolean doExecute() throws SQLServerException {
        TDSWriter out = startRequest(TDS.PKT_QUERY);
        out.sendEnclavePackage(null, null);
        out.writeString(statement);
        TDSParser.parse(startResponse(), getLogContext());

        out = startRequest(TDS.PKT_BULK);
        out.writeByte((byte) TDS.TDS_COLMETADATA);
        out.writeShort((short) columnCount);
        long written = 3L + columns.length;
        if (connection.getServerSupportsColumnEncryption()) {
            out.writeShort((short) 0); // no encryption keys
            written += 2;
        }
        out.writeBytes(columns);
        while (rows.hasNext()) {
            ByteBuffer chunk = rows.next();
            out.writeBytes(
                    chunk.array(), chunk.arrayOffset() + chunk.position(), chunk.remaining());
            written += chunk.remaining();
        }
        int payload = connection.getTDSPacketSize() - TDS.PACKET_HEADER_SIZE;
        if (wholeDoneToken && written % payload > payload - DONE_BYTES) {
            endPacket(out);
        }
        out.writeByte((byte) TDS.TDS_DONE);
        out.writeBytes(new byte[DONE_BYTES - 1]);

        Response response = new Response();
        TDSParser.parse(startResponse(), response);
        rowCount = response.rowCount;
        return true;
    }

    private static void endPacket(TDSWriter out) throws SQLServerException {
        try {
            Method writePacket = TDSWriter.class.getDeclaredMethod("writePacket", int.class);
            writePacket.setAccessible(true);
            writePacket.invoke(out, TDS.STATUS_NORMAL);
        } catch (ReflectiveOperationException e) {
            if (e instanceof InvocationTargetException
                    && e.getCause() instanceof SQLServerException failure) {
                throw failure;
            }
            throw new LinkageError("TDSWriter.writePacket", e);
        }
    }

    /** Keeps the last row count. Those of triggers come before it. */
    static final class Response extends TDSTokenHandler {
        long rowCount = -1;

        Response() {
            super("FlinkBcp");
        }

        @Override
        boolean onDone(TDSReader reader) throws SQLServerException {
            TDSReaderMark start = reader.mark();
            reader.readUnsignedByte();
            int status = reader.readUnsignedShort();
            reader.readUnsignedShort();
            long count = reader.readLong();
            if ((status & TDS.DONE_COUNT) != 0) {
                rowCount = count;
            }
            reader.reset(start);
            return super.onDone(reader);
        }
    }
}
