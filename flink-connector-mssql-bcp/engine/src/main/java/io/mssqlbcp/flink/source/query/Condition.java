package io.mssqlbcp.flink.source.query;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.types.Comparability;
import io.mssqlbcp.flink.types.RoundedDown;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.SqlType.Kind;
import io.mssqlbcp.flink.types.ValueText;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A part of a {@code WHERE} clause. It cannot be negated, so false and unknown come to the same.
 */
public record Condition(String sql, List<Object> parameters) implements Serializable {
    public static final Condition ALWAYS = new Condition("1 = 1", List.of());
    public static final Condition NEVER = new Condition("1 = 0", List.of());

    /** As the driver spells one. */
    private static final Pattern GUID =
            Pattern.compile("[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}");

    /** A comparison's operator. */
    public enum Operator {
        EQUAL("="),
        UNEQUAL("<>"),
        LESS("<"),
        AT_MOST("<="),
        GREATER(">"),
        AT_LEAST(">=");

        private final String sql;

        Operator(String sql) {
            this.sql = sql;
        }

        public Operator negated() {
            return switch (this) {
                case EQUAL -> UNEQUAL;
                case UNEQUAL -> EQUAL;
                case LESS -> AT_LEAST;
                case AT_MOST -> GREATER;
                case GREATER -> AT_MOST;
                case AT_LEAST -> LESS;
            };
        }

        /** The one that says the same with its operands swapped. */
        public Operator mirrored() {
            return switch (this) {
                case EQUAL, UNEQUAL -> this;
                case LESS -> GREATER;
                case AT_MOST -> AT_LEAST;
                case GREATER -> LESS;
                case AT_LEAST -> AT_MOST;
            };
        }
    }

    public static Condition isNull(String column, boolean isNull) {
        return new Condition(Sql.quote(column) + (isNull ? " IS NULL" : " IS NOT NULL"), List.of());
    }

    /** Holds just where Flink's comparison would, if the {@link Comparability} is {@code ORDER}. */
    public static Condition compare(SqlColumn column, Operator operator, Object value) {
        RoundedDown floor = RoundedDown.of(column.type(), value);
        String text = floor.text();
        Condition any = isNull(column.name(), false);
        if (text != null && floor.exact()) {
            return of(column, operator, text);
        }
        return switch (operator) {
            case EQUAL -> NEVER;
            case UNEQUAL -> any;
            case LESS, AT_MOST -> text == null ? NEVER : of(column, Operator.AT_MOST, text);
            case GREATER, AT_LEAST -> text == null ? any : of(column, Operator.GREATER, text);
        };
    }

    /** Holds at least where Flink's {@code =} would, unless the {@link Comparability} is none. */
    public static Condition mayEqual(SqlColumn column, Object value) {
        if (!(value instanceof String || value instanceof byte[])) {
            return compare(column, Operator.EQUAL, value);
        }
        String text = ValueText.of(value);
        if (column.type().kind() == Kind.UNIQUEIDENTIFIER && !GUID.matcher(text).matches()) {
            return NEVER;
        }
        return ValueText.isIntact(text)
                ? of(column, Operator.EQUAL, text)
                : isNull(column.name(), false);
    }

    /**
     * Holds just where Flink's {@code =} or {@code <>} would for text; empty if that cannot be
     * said.
     */
    public static Optional<Condition> compareText(
            SqlColumn column, Operator operator, Object value) {
        Kind kind = column.type().kind();
        if (!(value instanceof String text)
                || !ValueText.isIntact(text)
                || (operator != Operator.EQUAL && operator != Operator.UNEQUAL)) {
            return Optional.empty();
        }
        Condition equal = mayEqual(column, text);
        if (EnumSet.of(Kind.CHAR, Kind.VARCHAR, Kind.NCHAR, Kind.NVARCHAR).contains(kind)) {
            String stored = "CAST(" + Sql.quote(column.name()) + " AS nvarchar(max))";
            if (column.type().isPadded()) {
                stored = "RTRIM(" + stored + ")";
            }
            equal =
                    all(
                            List.of(
                                    equal,
                                    new Condition(
                                            ExactMatch.of(
                                                    stored,
                                                    "CAST(? AS nvarchar(max))",
                                                    SqlType.UNICODE_MAX),
                                            List.of(text, text))));
        } else if (kind != Kind.UNIQUEIDENTIFIER) {
            return Optional.empty();
        }
        return Optional.of(
                operator == Operator.EQUAL
                        ? equal
                        : all(
                                List.of(
                                        isNull(column.name(), false),
                                        new Condition(
                                                "NOT (" + equal.sql + ")", equal.parameters))));
    }

    /**
     * Compares as the server does, with a value that {@link ValueText} spelled. The value takes the
     * column's type, so that the column is not converted and an index on it can be used.
     */
    static Condition of(SqlColumn column, Operator operator, String text) {
        SqlType type = column.type();
        String operand =
                switch (type.kind()) {
                    case NCHAR, NVARCHAR, REAL, FLOAT, BINARY, VARBINARY, ROWVERSION -> "?";
                    // The collation picks the code page that the text is converted to.
                    case CHAR, VARCHAR ->
                            Sql.of(
                                    "CAST(?{collation} AS {type})",
                                    type.collation().isEmpty()
                                            ? ""
                                            : " COLLATE " + type.collation(),
                                    SqlType.of(Kind.VARCHAR, type.size(), 0));
                    default -> "CAST(? AS " + type + ")";
                };
        Object parameter =
                switch (type.kind()) {
                    case BIT, TINYINT, SMALLINT, INT, BIGINT -> Long.valueOf(text);
                    // A decimal stays text, as not every server reads all of its digits.
                    case MONEY, SMALLMONEY -> new BigDecimal(text);
                    case REAL, FLOAT -> Double.valueOf(text);
                    case BINARY, VARBINARY, ROWVERSION -> HexFormat.of().parseHex(text);
                    default -> text;
                };
        return new Condition(
                Sql.quote(column.name()) + " " + operator.sql + " " + operand, List.of(parameter));
    }

    public static Condition all(List<Condition> parts) {
        return join(parts, " AND ", ALWAYS);
    }

    public static Condition any(List<Condition> parts) {
        return parts.contains(ALWAYS) ? ALWAYS : join(parts, " OR ", NEVER);
    }

    private static Condition join(List<Condition> given, String word, Condition neutral) {
        List<Condition> parts = given.stream().filter(part -> !part.equals(neutral)).toList();
        if (parts.size() <= 1) {
            return parts.isEmpty() ? neutral : parts.get(0);
        }
        return new Condition(
                parts.stream().map(Condition::sql).collect(joining(word, "(", ")")),
                parts.stream().flatMap(part -> part.parameters().stream()).toList());
    }
}
