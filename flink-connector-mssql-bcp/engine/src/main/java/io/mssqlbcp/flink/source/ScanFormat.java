package io.mssqlbcp.flink.source;

import static io.mssqlbcp.flink.common.VersionedFormat.readList;
import static io.mssqlbcp.flink.common.VersionedFormat.writeList;

import io.mssqlbcp.flink.common.VersionedFormat;
import io.mssqlbcp.flink.source.query.KeyRange;
import java.io.IOException;
import java.util.stream.Stream;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** The bytes of a scan's state. */
final class ScanFormat {
    static final int VERSION = 1;

    static final VersionedFormat<Split> SPLIT =
            new VersionedFormat<>(VERSION, ScanFormat::write, (version, in) -> split(in));
    static final VersionedFormat<PendingSplits> UNASSIGNED =
            new VersionedFormat<>(VERSION, ScanFormat::write, (version, in) -> pending(in));

    private ScanFormat() {}

    private static void write(Split split, DataOutputView out) throws IOException {
        out.writeInt(split.id());
        out.writeUTF(split.key());
        writeList(out, split.range().after(), out::writeUTF);
        writeList(out, split.range().upTo(), out::writeUTF);
        out.writeBoolean(split.resumable());
    }

    private static void write(PendingSplits state, DataOutputView out) throws IOException {
        writeList(out, state.ready(), split -> write(split, out));
        writeList(out, Stream.ofNullable(state.rest()).toList(), split -> write(split, out));
        out.writeLong(state.rowsCut());
    }

    private static Split split(DataInputView in) throws IOException {
        return new Split(
                in.readInt(),
                in.readUTF(),
                new KeyRange(readList(in, in::readUTF), readList(in, in::readUTF)),
                in.readBoolean());
    }

    private static PendingSplits pending(DataInputView in) throws IOException {
        return new PendingSplits(
                readList(in, () -> split(in)),
                readList(in, () -> split(in)).stream().findFirst().orElse(null),
                in.readLong());
    }
}
