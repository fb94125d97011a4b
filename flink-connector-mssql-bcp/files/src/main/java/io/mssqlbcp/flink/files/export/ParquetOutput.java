package io.mssqlbcp.flink.files.export;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.files.parquet.ParquetCodecs;
import io.mssqlbcp.flink.files.parquet.ParquetPrimitive;
import io.mssqlbcp.flink.files.parse.WrittenNumber;
import io.mssqlbcp.flink.types.JsonText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Writes rows as a Parquet file. */
final class ParquetOutput implements BulkWriter<RowData> {
    /** A writer holds a whole row group in memory. */
    private static final long ROW_GROUP_BYTES = 32L << 20;

    private static final int MICRO_DIGITS = 6;

    /** How a type's values are stored. */
    private record Field(
            PrimitiveTypeName stored,
            @Nullable LogicalTypeAnnotation logical,
            BiConsumer<RecordConsumer, Object> write) {}

    private final ParquetWriter<RowData> writer;

    ParquetOutput(FSDataOutputStream out, RowType rowType, boolean gzip) throws IOException {
        this.writer =
                new Builder(new Target(out), rowType)
                        .withConf(new PlainParquetConfiguration())
                        .withCompressionCodec(
                                gzip ? CompressionCodecName.GZIP : CompressionCodecName.SNAPPY)
                        .withCodecFactory(new ParquetCodecs())
                        .withRowGroupSize(ROW_GROUP_BYTES)
                        .build();
    }

    private static Field field(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN ->
                    new Field(
                            PrimitiveTypeName.BOOLEAN,
                            null,
                            (out, value) -> out.addBoolean((boolean) value));
            case SMALLINT, INTEGER -> int32(null);
            case BIGINT -> int64(null, value -> (long) value);
            case FLOAT ->
                    new Field(
                            PrimitiveTypeName.FLOAT,
                            null,
                            (out, value) -> out.addFloat((float) value));
            case DOUBLE ->
                    new Field(
                            PrimitiveTypeName.DOUBLE,
                            null,
                            (out, value) -> out.addDouble((double) value));
            case DECIMAL -> decimal((DecimalType) type);
            case BINARY, VARBINARY -> bytes(null, value -> (byte[]) value);
            case DATE -> int32(LogicalTypeAnnotation.dateType());
            case TIME_WITHOUT_TIME_ZONE ->
                    int32(LogicalTypeAnnotation.timeType(false, TimeUnit.MILLIS));
            case TIMESTAMP_WITHOUT_TIME_ZONE -> timestamp(LogicalTypeChecks.getPrecision(type));
            default ->
                    bytes(
                            LogicalTypeAnnotation.stringType(),
                            value -> JsonText.plain(value, type).getBytes(StandardCharsets.UTF_8));
        };
    }

    private static Field decimal(DecimalType type) {
        LogicalTypeAnnotation logical =
                LogicalTypeAnnotation.decimalType(type.getScale(), type.getPrecision());
        return type.getPrecision() <= WrittenNumber.MAX_DIGITS
                ? int64(logical, value -> ((DecimalData) value).toUnscaledLong())
                : bytes(logical, value -> ((DecimalData) value).toUnscaledBytes());
    }

    /** Only INT96 has both the seventh digit and the years from 1 to 9999. */
    private static Field timestamp(int digits) {
        if (digits <= MICRO_DIGITS) {
            return int64(
                    LogicalTypeAnnotation.timestampType(false, TimeUnit.MICROS),
                    value -> {
                        TimestampData time = (TimestampData) value;
                        return time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000;
                    });
        }
        return new Field(
                PrimitiveTypeName.INT96,
                null,
                (out, value) -> {
                    LocalDateTime time = ((TimestampData) value).toLocalDateTime();
                    new NanoTime(
                                    (int) time.toLocalDate().toEpochDay()
                                            + ParquetPrimitive.EPOCH_JULIAN_DAY,
                                    time.toLocalTime().toNanoOfDay())
                            .writeValue(out);
                });
    }

    private static Field int32(@Nullable LogicalTypeAnnotation logical) {
        return new Field(
                PrimitiveTypeName.INT32,
                logical,
                (out, value) -> out.addInteger(((Number) value).intValue()));
    }

    private static Field int64(
            @Nullable LogicalTypeAnnotation logical, ToLongFunction<Object> toLong) {
        return new Field(
                PrimitiveTypeName.INT64,
                logical,
                (out, value) -> out.addLong(toLong.applyAsLong(value)));
    }

    private static Field bytes(
            @Nullable LogicalTypeAnnotation logical, Function<Object, byte[]> toBytes) {
        return new Field(
                PrimitiveTypeName.BINARY,
                logical,
                (out, value) -> out.addBinary(Binary.fromConstantByteArray(toBytes.apply(value))));
    }

    @Override
    public void addElement(RowData row) throws IOException {
        writer.write(row);
    }

    @Override
    public void flush() {
        // Rows can leave only as a whole row group.
    }

    @Override
    public void finish() throws IOException {
        writer.close();
    }

    private static final class Rows extends WriteSupport<RowData> {
        private final List<String> names;
        private final List<Field> fields;
        private final List<RowData.FieldGetter> getters;
        private @Nullable RecordConsumer consumer;

        Rows(RowType rowType) {
            this.names = rowType.getFieldNames();
            this.fields = rowType.getChildren().stream().map(ParquetOutput::field).toList();
            this.getters = TextOutput.getters(rowType);
        }

        @Override
        public WriteContext init(ParquetConfiguration configuration) {
            Types.MessageTypeBuilder row = Types.buildMessage();
            for (int i = 0; i < fields.size(); i++) {
                row.optional(fields.get(i).stored())
                        .as(fields.get(i).logical())
                        .named(names.get(i));
            }
            return new WriteContext(row.named("row"), Map.of());
        }

        @Override
        @SuppressWarnings("deprecation") // abstract all the same
        public WriteContext init(Configuration configuration) {
            return init(new PlainParquetConfiguration());
        }

        @Override
        public void prepareForWrite(RecordConsumer recordConsumer) {
            consumer = recordConsumer;
        }

        @Override
        public void write(RowData row) {
            RecordConsumer out = requireNonNull(consumer);
            out.startMessage();
            for (int i = 0; i < fields.size(); i++) {
                Object value = getters.get(i).getFieldOrNull(row);
                if (value != null) {
                    out.startField(names.get(i), i);
                    fields.get(i).write().accept(out, value);
                    out.endField(names.get(i), i);
                }
            }
            out.endMessage();
        }
    }

    private static final class Builder extends ParquetWriter.Builder<RowData, Builder> {
        private final RowType rowType;

        Builder(OutputFile file, RowType rowType) {
            super(file);
            this.rowType = rowType;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        protected WriteSupport<RowData> getWriteSupport(ParquetConfiguration configuration) {
            return new Rows(rowType);
        }

        @Override
        @SuppressWarnings("deprecation") // abstract all the same
        protected WriteSupport<RowData> getWriteSupport(Configuration configuration) {
            return new Rows(rowType);
        }
    }

    private record Target(FSDataOutputStream out) implements OutputFile {
        @Override
        public PositionOutputStream create(long blockSizeHint) {
            return new DelegatingPositionOutputStream(CloseShieldOutputStream.wrap(out)) {
                @Override
                public long getPos() throws IOException {
                    return out.getPos();
                }
            };
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return create(blockSizeHint);
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
