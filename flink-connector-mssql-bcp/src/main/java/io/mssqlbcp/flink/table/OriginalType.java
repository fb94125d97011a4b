package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.types.SqlType;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.UnresolvedDataType;

/**
 * The server's type of a column that {@code LIKE} copies. Flink's type does not tell {@code
 * varchar} from {@code nvarchar}, or {@code money} from {@code decimal}, so this travels to the new
 * table as the description of an unresolved type.
 *
 * @param instants whether the column was made for Flink's instants
 */
public record OriginalType(SqlType type, boolean instants) {
    private static final String PREFIX = "SQL Server type ";
    private static final Pattern DESCRIPTION =
            Pattern.compile("\\[" + PREFIX + "(\\w+),(-?\\d+),(\\d+),(\\w*),(\\d+),(\\w+),(\\w+)]");

    public UnresolvedDataType shownAs(DataType shown) {
        String description =
                PREFIX
                        + type.kind()
                        + ","
                        + type.size()
                        + ","
                        + type.scale()
                        + ","
                        + type.collation()
                        + ","
                        + type.codePage()
                        + ","
                        + type.numeric()
                        + ","
                        + instants;
        return new UnresolvedDataType(() -> description, factory -> shown);
    }

    /** Empty unless the column comes from a catalog's table. */
    public static Optional<OriginalType> of(Schema.UnresolvedColumn column) {
        if (!(column instanceof Schema.UnresolvedPhysicalColumn physical
                && physical.getDataType() instanceof UnresolvedDataType type)) {
            return Optional.empty();
        }
        Matcher parts = DESCRIPTION.matcher(type.toString());
        if (!parts.matches()) {
            return Optional.empty();
        }
        return Optional.of(
                new OriginalType(
                        new SqlType(
                                SqlType.Kind.valueOf(parts.group(1)),
                                Integer.parseInt(parts.group(2)),
                                Integer.parseInt(parts.group(3)),
                                parts.group(4),
                                Integer.parseInt(parts.group(5)),
                                Boolean.parseBoolean(parts.group(6))),
                        Boolean.parseBoolean(parts.group(7))));
    }

    /** Whether {@code LIKE} copied any of the schema's columns from a catalog's table. */
    static boolean isIn(Schema schema) {
        return schema.getColumns().stream().anyMatch(column -> of(column).isPresent());
    }
}
