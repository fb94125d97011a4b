package io.mssqlbcp.benchmarks;

import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;

/** A line for each column type that can be written. */
final class TypesSuite implements Suite {
    private static final int COLUMNS = 16;

    /** Long enough for a clock that counts hundredths of a second. */
    private static final double CPU_SECONDS = 0.4;

    private static final Column TEXT = Column.text("", 10, 50);
    private static final Column BYTES = Column.bytes("", 10, 50);

    private static final List<Column> TYPES =
            List.of(
                    Column.bit(),
                    Column.tinyint(),
                    Column.smallint(),
                    Column.integer(),
                    Column.bigint(),
                    Column.real(),
                    Column.doublePrecision(),
                    Column.decimal(18, 2),
                    Column.decimal(38, 10),
                    Column.decimal(9, 2).into("numeric(9,2)"),
                    Column.decimal(18, 4).into("money"),
                    Column.decimal(9, 4).into("smallmoney"),
                    TEXT.into("char(50)"),
                    TEXT.into("varchar(50)"),
                    TEXT.into(Column.utf8Varchar(50)),
                    TEXT.into("varchar(max)"),
                    TEXT.into("text"),
                    TEXT.into("nchar(50)"),
                    TEXT.into("nvarchar(50)"),
                    TEXT.into("nvarchar(max)"),
                    TEXT.into("ntext"),
                    BYTES.into("binary(50)"),
                    BYTES.into("varbinary(50)"),
                    BYTES.into("varbinary(max)"),
                    BYTES.into("image"),
                    Column.date(),
                    Column.time(),
                    Column.time().asText("time(7)", "%s"),
                    Column.datetime2(0).into("smalldatetime"),
                    Column.datetime2(3).into("datetime"),
                    Column.datetime2(7),
                    Column.datetime2(7).asText("datetimeoffset(7)", "%s+01:00"),
                    Column.guid(),
                    TEXT.asText("xml", "<note>%s</note>"),
                    TEXT.asText("json", "{\"note\":\"%s\"}"),
                    Column.of(
                            "vector(8)",
                            DataTypes.ARRAY(DataTypes.FLOAT()),
                            random ->
                                    Stream.generate(random::nextFloat)
                                            .limit(8)
                                            .toArray(Float[]::new)));

    @Override
    public String name() {
        return "types";
    }

    @Override
    public String description() {
        return "The writer's client CPU per value, TLS included. Text and binary values have 10"
                + " to 50 ASCII characters or bytes; `time(7)`, `datetimeoffset` and GUIDs"
                + " arrive as text";
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.draining()) {
            for (Column type : TYPES) {
                try (Target target =
                                new Target(server, Shapes.repeated("type", 100_000, COLUMNS, type))
                                        .create();
                        LoadPath path = new LoadPath(target)) {
                    Contestant load = target.loadedBy(path::load);
                    long rows = 10_000;
                    while (load.run(rows).cpuSeconds() < CPU_SECONDS / 2) {
                        rows *= 3;
                    }
                    Timing timing = bench.race(2 * rows, load).get(0);
                    bench.figure(
                            type.sqlType().replaceFirst(" COLLATE.*", ", UTF-8"),
                            timing.cpuNanosPerRow() / COLUMNS,
                            "CPU ns/value",
                            server);
                }
            }
        }
    }
}
