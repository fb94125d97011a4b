package io.mssqlbcp.flink.sink.schedule;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Constraints;
import io.mssqlbcp.flink.schema.TableFeatures;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.work.Chains;
import io.mssqlbcp.flink.sink.work.ChangeStatements;
import io.mssqlbcp.flink.sink.work.Shortcut;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.Target;
import io.mssqlbcp.flink.sink.work.WorkTable;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Foresees, from a table's constraints, which rows {@code w} of its work table the server would
 * refuse. Most only guide the order, and leave it to the server to refuse a row.
 */
public final class Obstacles {
    /** What a row may run into. */
    enum Kind {
        CHECK,
        NO_PARENT,
        /** Its parent is about to be deleted, and another row to take that one's place. */
        PARENT_REPLACED,
        /** Another row has its unique value. */
        TAKEN,
        CHILD,
        /**
         * A child that the delete would take with it, or change. The server would not refuse that.
         */
        CASCADE,
        /** The same, where the job has yet to delete or move that child itself. */
        EARLY_CASCADE
    }

    /**
     * Due rows that meet {@code condition}, for the steps that run together.
     *
     * @param sure whether the server could not take one of them
     * @param links for a key from the table to itself, a query for the {@link Chains} of rows that
     *     pass it on
     */
    record Obstacle(
            String key,
            Kind kind,
            boolean sure,
            Function<List<Step>, String> condition,
            @Nullable Function<List<Step>, String> links) {
        /** Those that it can hold up. */
        List<Step> steps() {
            return kind == Kind.CHILD || kind == Kind.CASCADE || kind == Kind.EARLY_CASCADE
                    ? List.of(Step.DELETE)
                    : Step.WRITES;
        }
    }

    /** Nothing else in a {@code CHECK} has a name of two parts. */
    private static final Pattern USER_FUNCTION = Pattern.compile("]\\.\\[|\\w\\.\\w+\\(");

    private final WorkTable work;
    private final List<WorkTable> works;
    private final ChangeStatements changes;
    private final Target target;
    private final TableName table;
    private final Constraints constraints;

    private final List<Obstacle> all = new ArrayList<>();

    /** {@code works} are all that are scheduled together, {@code work} among them. */
    Obstacles(WorkTable work, List<WorkTable> works, ForeignKeyWait foreignKeyWait)
            throws SQLException {
        this.work = work;
        this.works = works;
        this.changes = work.changes();
        this.target = work.target();
        this.table = target.name();
        this.constraints = target.known().constraintsOf(table);
        for (Constraints.ForeignKey key : constraints.foreignKeys()) {
            for (String replaced : replacedParent(key)) {
                add(
                        Sql.quote(key.name()),
                        Kind.PARENT_REPLACED,
                        false,
                        together -> work.isUnlinked(key.columns()) ? "1 = 0" : replaced);
            }
            if (isRemovedParent(key) && key.cascades()) {
                if (foreignKeyWait.holdsCascadeInto(key.child())) {
                    addChildren(key, Kind.EARLY_CASCADE);
                } else if (works.size() > 1 || key.child().equals(table)) {
                    addChildren(key, Kind.CASCADE);
                }
            }
        }
        if (target.allows(Shortcut.FORESIGHT)) {
            foresee();
        }
    }

    private void foresee() {
        // A trigger may store other values than the row's, and a change of history may store none.
        boolean history = target.rule().keepsHistory();
        boolean sure = target.table().rules().triggers().isEmpty() && !history;
        if (!history) {
            foreseeOwnValues(sure);
        }
        for (Constraints.ForeignKey key : constraints.foreignKeys()) {
            if (key.child().equals(table) && changes.loads(key.columns())) {
                all.add(
                        new Obstacle(
                                Sql.quote(key.name()),
                                Kind.NO_PARENT,
                                sure,
                                together -> lacksParent(key, together),
                                formsChains(key)
                                        ? together -> linksToParents(key, together)
                                        : null));
            }
            if (isRemovedParent(key) && !key.cascades()) {
                addChildren(key, Kind.CHILD);
            }
        }
    }

    private void foreseeOwnValues(boolean sure) {
        for (Constraints.Check check : constraints.checks()) {
            // A function may read the table, where the server has put the row before it checks.
            if (hasAllColumnsOf(check.condition())
                    && !USER_FUNCTION.matcher(check.condition()).find()) {
                add(
                        Sql.quote(check.name()),
                        Kind.CHECK,
                        sure,
                        together -> "NOT (" + check.condition() + ")");
            }
        }
        for (List<String> unique : uniqueKeys()) {
            String name = "the unique key (" + Sql.quoteAll(unique) + ") of " + table;
            add(name, Kind.TAKEN, sure && !mayBeFalse(), together -> isTaken(unique, together));
            add(name, Kind.TAKEN, false, together -> hasRival(unique, together));
        }
    }

    private void add(String key, Kind kind, boolean sure, Function<List<Step>, String> condition) {
        all.add(new Obstacle(key, kind, sure, condition, null));
    }

    private boolean isRemovedParent(Constraints.ForeignKey key) {
        return key.parent().equals(table) && target.rule().removesRows();
    }

    /** The table's own, and those that point to it. */
    List<Constraints.ForeignKey> foreignKeys() {
        return constraints.foreignKeys();
    }

    List<String> replacedParents() {
        return constraints.foreignKeys().stream()
                .flatMap(key -> replacedParent(key).stream())
                .toList();
    }

    /**
     * That takes a reference to other columns than those that the parent's changes are matched on.
     */
    private List<String> replacedParent(Constraints.ForeignKey key) {
        String isParent = key.joins("w", "b");
        return works.stream()
                .filter(
                        parent ->
                                key.child().equals(table)
                                        && changes.loads(key.columns())
                                        && parent.due(Step.DELETE) > 0
                                        && parent.target().name().equals(key.parent())
                                        && parent.target().rule().removesRows()
                                        && parent.changes().loads(key.parentColumns())
                                        && !key.parentColumns()
                                                .containsAll(parent.changes().keyNames()))
                .map(
                        parent ->
                                work.sql(
                                        """
                                        EXISTS (SELECT 1 FROM {parent} AS b WHERE {isParent} AND {isDeleted}) \
                                        AND EXISTS (SELECT 1 FROM {parentWork} AS b WHERE {isParent} \
                                        AND b.{state} IN ({WRITES}))\
                                        """,
                                        key.parent(),
                                        isParent,
                                        parent.has("b", List.of(Step.DELETE)),
                                        parent.name()))
                .toList();
    }

    private void addChildren(Constraints.ForeignKey key, Kind kind) {
        all.add(
                new Obstacle(
                        Sql.quote(key.name()),
                        kind,
                        false,
                        together -> hasChild(key, together),
                        formsChains(key) ? together -> linksToChildren(key) : null));
    }

    /** With a second work table for the table, one row's fate would not settle another's. */
    private boolean formsChains(Constraints.ForeignKey key) {
        return key.parent().equals(key.child())
                && changes.loads(key.parentColumns())
                && !target.rule().keepsHistory()
                && works.stream().filter(other -> other.target().name().equals(table)).count() == 1;
    }

    /** From each write to the only one that would bring its parent. */
    private String linksToParents(Constraints.ForeignKey key, List<Step> together) {
        return Chains.links(
                work.sql(
                        """
                         FROM {work} AS w JOIN {work} AS p ON {bringsParent} WHERE {isDue} AND {parentIsDue} \
                        AND NOT EXISTS (SELECT 1 FROM {target} AS b WHERE {isParent}) AND {hasNoAlternative}\
                        """,
                        key.joins("w", "p"),
                        WorkTable.isDue("w", writes(together)),
                        WorkTable.isDue("p", writes(together)),
                        key.joins("w", "b"),
                        work.hasNoAlternative("p", key.columns())),
                " HAVING COUNT(*) = 1");
    }

    /** From each delete to one that would remove a child of its row. */
    private String linksToChildren(Constraints.ForeignKey key) {
        return Chains.links(
                work.sql(
                        """
                         FROM {work} AS w JOIN {target} AS t ON {sameKey t w} JOIN {target} AS b ON {isChild} \
                        JOIN {work} AS p ON {sameKey b p} WHERE w.{state} IN ({DELETE}) \
                        AND p.{state} IN ({DELETE}) AND {hasNoAlternative}\
                        """,
                        key.joins("b", "t"),
                        work.hasNoAlternative("p", changes.layout().names())),
                "");
    }

    /** Whether a parent that a query does not find is sure to be missing. */
    boolean seesAllParents() throws SQLException {
        for (TableName parent : target.table().rules().parents()) {
            if (!new TableFeatures(target.session(), parent).showsAllRows()) {
                return false;
            }
        }
        return true;
    }

    /** One that the server will not evaluate may be removed. */
    List<Obstacle> all() {
        return all;
    }

    /** A filter is not evaluated, so rows that it leaves out seem to collide. */
    boolean mayBeFalse() {
        return !target.table().uniqueKeys().containsAll(constraints.uniqueKeys());
    }

    /** With their own types: as text, an {@code xml} value has another length. */
    private boolean hasAllColumnsOf(String check) {
        List<String> alike =
                SqlColumn.names(
                        changes.layout().values().stream()
                                .filter(column -> column.type().equals(column.type().staged()))
                                .toList());

        return target.table().columnNames().stream()
                .filter(name -> !alike.contains(name))
                .noneMatch(name -> Sql.mentions(check, name));
    }

    /** Changes cannot collide on their own key. */
    private List<List<String>> uniqueKeys() {
        return constraints.uniqueKeys().stream()
                .filter(changes::loads)
                .filter(
                        unique ->
                                !changes.layout().isUpsert()
                                        || !unique.containsAll(changes.keyNames()))
                .toList();
    }

    private String isTaken(List<String> unique, List<Step> together) {
        return changes.sql(
                "EXISTS (SELECT 1 FROM {target} AS b WHERE {sameValue}{stays})",
                Sql.equal("b", "w", unique),
                stays(table, unique, together));
    }

    /**
     * Of the rows that want one value, that which has it already goes first, or else the oldest.
     */
    private String hasRival(List<String> unique, List<Step> together) {
        String hasIt =
                changes.key().isEmpty()
                        ? "0"
                        : changes.sql(
                                """
                                CASE WHEN EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey t x} \
                                AND {hasValue}) THEN 1 ELSE 0 END\
                                """,
                                Sql.equal("t", "x", unique));
        return work.sql(
                """
                w.{row} IN (SELECT {row} FROM (
                  SELECT {row}, ROW_NUMBER() OVER (PARTITION BY {unique} ORDER BY flink_bcp_has DESC, {origin}, {row}) AS flink_bcp_rank
                  FROM (SELECT {row}, {unique}, {origin}, {hasIt} AS flink_bcp_has FROM {work} AS x WHERE {isDue}{notNull}) AS wanted
                ) AS ranked WHERE flink_bcp_rank > 1)\
                """,
                Sql.quoteAll(unique),
                hasIt,
                WorkTable.isDue("x", writes(together)),
                Sql.andNotNull("x", unique));
    }

    private String lacksParent(Constraints.ForeignKey key, List<Step> together) {
        if (work.isUnlinked(key.columns())) {
            return "1 = 0";
        }
        String isParent = key.joins("w", "b");
        String stored =
                work.sql(
                        "NOT EXISTS (SELECT 1 FROM {parent} AS b WHERE {isParent}{stays})",
                        key.parent(),
                        isParent,
                        stays(key.parent(), key.parentColumns(), together));
        String coming =
                running(key.parent(), together)
                        .filter(other -> other.changes().loads(key.parentColumns()))
                        .map(
                                other ->
                                        work.sql(
                                                " AND NOT EXISTS (SELECT 1 FROM {other} AS b WHERE"
                                                        + " {isParent} AND {isDue})",
                                                other.name(),
                                                isParent,
                                                WorkTable.isDue("b", writes(together))))
                        .collect(joining());
        return stored + coming + Sql.andNotNull("w", key.columns());
    }

    /** Those of a table whose steps run: all for {@link Step#ALL}, and otherwise only this one. */
    private Stream<WorkTable> running(TableName of, List<Step> together) {
        return (together.equals(Step.ALL) ? works : List.of(work))
                .stream().filter(other -> other.isPending() && other.target().name().equals(of));
    }

    private String hasChild(Constraints.ForeignKey key, List<Step> together) {
        return changes.sql(
                """
                EXISTS (SELECT 1 FROM {target} AS t JOIN {child} AS b ON {isChild} \
                WHERE {sameKey t w}{stays})\
                """,
                key.child(),
                key.joins("b", "t"),
                stays(key.child(), key.columns(), together));
    }

    /** One more condition: that no step removes row {@code b}, or writes these columns of it. */
    private String stays(TableName of, List<String> columns, List<Step> together) {
        StringBuilder condition = new StringBuilder();
        for (WorkTable other : running(of, together).toList()) {
            List<Step> steps =
                    together.stream().filter(step -> affects(other, step, columns)).toList();
            if (!steps.isEmpty() && !other.changes().key().isEmpty()) {
                condition.append(" AND NOT ").append(other.has("b", steps));
            }
        }
        return condition.toString();
    }

    /** Whether that step of a work table removes stored rows, or writes these columns of them. */
    private static boolean affects(WorkTable other, Step step, List<String> columns) {
        MergeRule rule = other.target().rule();
        return step == Step.DELETE
                ? rule.removesRows()
                : step != Step.INSERT && other.changes().loads(columns) && !rule.keepsHistory();
    }

    /** Conditions under which the target's row {@code t} is in the way of a due row. */
    List<String> inTheWay() {
        List<String> conditions = new ArrayList<>();
        for (List<String> unique : uniqueKeys()) {
            conditions.add(
                    work.sql(
                            """
                            EXISTS (SELECT 1 FROM {work} AS w WHERE w.{state} IN ({WRITES}) AND {sameValue})\
                            """,
                            Sql.equal("t", "w", unique)));
        }
        for (Constraints.ForeignKey key : referencesTo(Set.of(table))) {
            String isParent = key.joins("t", "b");
            conditions.add(
                    changes.sql(
                            "EXISTS (SELECT 1 FROM {target} AS b WHERE {isParent} AND {isDeleted})",
                            isParent,
                            work.has("b", List.of(Step.DELETE))));
        }
        return conditions;
    }

    /** The table's own foreign keys that point to one of these. */
    List<Constraints.ForeignKey> referencesTo(Set<TableName> parents) {
        return constraints.foreignKeys().stream()
                .filter(key -> key.child().equals(table) && parents.contains(key.parent()))
                .toList();
    }

    private static List<Step> writes(Collection<Step> steps) {
        return steps.stream().filter(Step.WRITES::contains).toList();
    }
}
