package io.mssqlbcp.flink.files.copy;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.OnError;
import io.mssqlbcp.flink.MssqlOptions.WriteMode;
import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;

/** The options of the sink that {@code copy_into} loads with: the call's over the catalog's. */
final class CopyOptions {
    private CopyOptions() {}

    /** {@code skips} is whether bad rows are set aside. */
    static Options of(Options catalog, Arguments arguments, boolean skips) {
        Map<String, String> given = arguments.options();
        for (String key : given.keySet()) {
            if (!key.matches("(sink|table)\\..*")
                    || OptionGroups.has(OptionGroups.PARTIAL_LOADS, key)) {
                throw new ValidationException(
                        "copy_into takes no option '"
                                + key
                                + "'. It takes sink.* and table.*, less "
                                + OptionGroups.PARTIAL_LOADS.stream()
                                        .map(ConfigOption::key)
                                        .toList()
                                + ": it loads in one transaction, and on_error says what becomes of"
                                + " bad rows.");
            }
        }
        boolean keyed =
                given.keySet().stream().anyMatch(key -> OptionGroups.has(OptionGroups.KEYED, key));
        return catalog.without(OptionGroups.PARTIAL_LOADS)
                .without(OptionGroups.KEYED)
                .without(OptionGroups.HISTORY)
                .without(skips ? List.of() : List.of(MssqlOptions.MAX_ERRORS))
                .with(MssqlOptions.TABLE_NAME, arguments.required("target"))
                .with(MssqlOptions.ON_ERROR, skips ? OnError.SKIP : OnError.FAIL)
                .with(MssqlOptions.WRITE_MODE, keyed ? WriteMode.UPSERT : WriteMode.APPEND)
                .with(given);
    }
}
