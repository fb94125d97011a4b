package io.mssqlbcp.flink.sink.schedule;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.work.Target;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does what the server would have done to the children of a parent that is deleted and created
 * again. Its delete never reaches the server, because the later write outranks it.
 *
 * <p>Changes of two tables have no order, so a child that was written in the load of that delete,
 * or {@linkplain NewChildren since}, is taken to be the new parent's. If the old parent had that
 * child too, then the child has been deleted and created again in its turn.
 */
final class Cascades {
    private static final Logger LOG = LoggerFactory.getLogger(Cascades.class);

    private record Cascade(Target parent, Descendants oldChildren) {}

    private final List<TableSchedule> tables;

    private final NewChildren newChildren;
    private final List<Cascade> postponed = new ArrayList<>();

    Cascades(List<TableSchedule> tables, List<WorkTable> earlier) {
        this.tables = tables;

        this.newChildren = new NewChildren(tables, earlier);
    }

    /**
     * Old children go first, as a new one may need their unique values; but later if their own
     * children may have to move or go before them.
     */
    void beforeRows() throws SQLException {
        List<Cascade> first = new ArrayList<>();
        for (TableSchedule parent : tables) {
            DatabaseException.runAbout(parent.target().name(), () -> find(parent, first));
        }
        apply(first);
        newChildren.beforeRows();
    }

    private void find(TableSchedule parent, List<Cascade> first) throws SQLException {
        Target target = parent.target();
        TableName createdAgain =
                target.table().rules().cascades() ? parent.work.createdAgain().orElse(null) : null;
        if (createdAgain != null) {
            String deletes =
                    parent.work.sql(" JOIN {createdAgain} AS d ON {sameKey t d}", createdAgain);
            find(target, Descendants.root(parent.work, "1 = 1").joined(deletes), first);
        }
    }

    private void find(Target root, Descendants createdAgain, List<Cascade> first)
            throws SQLException {
        for (Descendants children : createdAgain.below(root.known())) {
            String row = children.alias();
            String marked = newChildren.isMarked(children, "d." + Layout.ORDER.name());
            List<WorkTable> works = newChildren.worksOf(children);
            List<WorkTable> keyed =
                    works.stream().filter(work -> !work.changes().key().isEmpty()).toList();
            String unchanged =
                    keyed.stream()
                            .map(work -> " AND NOT " + work.has(row, "1 = 1"))
                            .collect(joining());
            // Once the rows are applied, neither an appended row nor one that has moved here could
            // be told from an old one.
            boolean later =
                    children.table().rules().referenced()
                            && keyed.size() == works.size()
                            && createdAgain.path().isEmpty();
            (later ? postponed : first)
                    .add(new Cascade(root, children.and("NOT " + marked + unchanged)));

            List<String> columns = children.key().columns();
            String isSameChild = WorkTable.isWrite("x") + " AND " + Sql.equal("x", row, columns);
            String writtenAgain =
                    keyed.stream()
                            .filter(work -> work.changes().loads(columns))
                            .map(work -> " OR " + work.has(row, isSameChild))
                            .collect(joining());
            Descendants staying = children.and("(" + marked + unchanged + writtenAgain + ")");
            if (staying.passOn() && staying.exist(root.session())) {
                find(root, staying, first);
            }
        }
    }

    /** Returns whether that has changed any row. */
    boolean applyPostponed() throws SQLException {
        boolean any = apply(postponed);
        postponed.clear();
        return any;
    }

    void afterRows() throws SQLException {
        applyPostponed();
        newChildren.afterRows();
    }

    private boolean apply(List<Cascade> cascades) throws SQLException {
        boolean any = false;
        for (Cascade cascade : cascades) {
            any |= apply(cascade.parent(), cascade.oldChildren());
        }
        if (any) {
            // The server may have gone on to rows that the load writes.
            for (TableSchedule table : tables) {
                table.work.restate();
            }
        }
        return any;
    }

    private static boolean apply(Target parent, Descendants old) throws SQLException {

        try {
            // Triggers would fire for a statement that meets no row.
            if (!old.exist(parent.session())) {
                return false;
            }
            long rows = parent.session().change(old.key().effectOn(old.alias()) + old.selection());
            LOG.debug(
                    "Cascaded to {} rows of {}, whose parents are deleted and created again.",
                    rows,
                    old.table().name());
            return true;
        } catch (PermanentException e) {
            throw new PermanentException(
                            "A row is deleted and created again, and its delete cannot cascade to %s: %s Delete the row's old children with T-SQL, or grant what is missing."
                                    .formatted(old.table().name(), ServerErrors.text(e)),
                            e)
                    .about(parent.name());
        }
    }
}
