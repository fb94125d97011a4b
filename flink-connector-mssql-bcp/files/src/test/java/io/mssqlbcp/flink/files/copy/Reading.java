package io.mssqlbcp.flink.files.copy;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.files.ReadSettings;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Comments;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.sink.input.Unpacker;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.types.JsonText;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** What copy_into makes of one file, up to the sink. */
public record Reading(List<String> columns, List<String> rows) {
    /**
     * Rows are as {@code a|b|NULL}, or {@code line 3: reason}.
     *
     * @param table the existing table's fields, as in {@code id INT}; empty to infer it
     * @param arguments as {@code name=value}
     */
    public static Reading of(Path path, String table, String... arguments)
            throws IOException, InterruptedException {
        return of(FileListing.of(path.toString(), null).get(0), table, arguments);
    }

    static Reading of(InputFile file, String table, String... arguments)
            throws IOException, InterruptedException {
        Arguments given = new Arguments();
        Arrays.stream(arguments)
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> given.with(pair[0], pair[1]));
        ReadSettings settings = ReadSettings.of(given);
        Options options = new Options(given.options());
        ColumnPlanner planner =
                new ColumnPlanner(
                        settings,
                        table.isEmpty()
                                ? null
                                : TableDefinition.of(
                                                (RowType)
                                                        LogicalTypeParser.parse(
                                                                "ROW<" + table + ">",
                                                                Reading.class.getClassLoader()),
                                                List.of(),
                                                Comments.NONE,
                                                options)
                                        .describeAs(new TableName("dbo", "t")),
                        options);

        Inspection inspection =
                Inspection.of(
                        new Inspection.Request(file, Set.of(), false, List.of()),
                        settings,
                        planner.tableColumns(),
                        planner.infers());
        if (inspection.profile() == null) {
            throw new IOException(inspection.error());
        }
        ColumnPlanner.Mapping mapping = planner.add(file, inspection.profile());
        ColumnPlan columns = planner.plan().orElseThrow(() -> new IOException("No columns."));
        List<Integer> loaded =
                IntStream.range(0, columns.targets().size())
                        .filter(i -> columns.targets().get(i).type() != null)
                        .boxed()
                        .toList();
        List<LogicalType> types = columns.rowType().getChildren();
        List<String> rows = new ArrayList<>();
        PlannedFiles.Planned planned = new PlannedFiles.Planned(file, 1, mapping, "");
        PlannedFiles files =
                new PlannedFiles(
                        List.of(planned),
                        columns,
                        settings,
                        ZoneOffset.UTC,
                        false,
                        false,
                        new StagingSchema("unused"));
        files.unpack(
                0L,
                new Unpacker.Rows() {
                    @Override
                    public String add(RowData row, long order) {
                        rows.add(
                                loaded.stream()
                                        .map(
                                                i ->
                                                        JsonText.plain(
                                                                        JsonText.field(
                                                                                row,
                                                                                i,
                                                                                types.get(i)),
                                                                        types.get(i))
                                                                .replace("T00:00:00", ""))
                                        .collect(joining("|")));
                        return null;
                    }

                    @Override
                    public void reject(
                            long order, String reason, RowData row, Map<Integer, String> unread) {
                        reject(order, reason, "");
                    }

                    @Override
                    public void reject(long order, String reason, String json) {
                        rows.add("line " + files.place(order).line() + ": " + reason);
                    }
                });
        return new Reading(
                loaded.stream()
                        .map(columns.targets()::get)
                        .map(target -> target.name() + " " + target.type())
                        .toList(),
                rows);
    }
}
