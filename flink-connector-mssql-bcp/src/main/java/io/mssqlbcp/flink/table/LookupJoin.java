package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.source.BatchedLookup;
import io.mssqlbcp.flink.source.CacheLoad;
import io.mssqlbcp.flink.source.Lookup;
import io.mssqlbcp.flink.source.Reading;
import io.mssqlbcp.flink.source.query.Select;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.LookupTableSource.LookupRuntimeProvider;
import org.apache.flink.table.connector.source.lookup.AsyncLookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.FullCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.LookupOptions.ReloadStrategy;
import org.apache.flink.table.connector.source.lookup.PartialCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.cache.DefaultLookupCache;
import org.apache.flink.table.connector.source.lookup.cache.trigger.PeriodicCacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.TimedCacheReloadTrigger;
import org.apache.flink.table.functions.AsyncLookupFunction;
import org.apache.flink.table.functions.LookupFunction;

/** Sets up a lookup join, behind the cache that the {@code lookup.*} options ask for. */
record LookupJoin(Options options, Reading reading, List<Integer> keyFields) {
    LookupRuntimeProvider provider() {
        options.require(MssqlOptions.LOOKUP_MAX_RETRIES, retries -> retries >= 0, "0 or more");
        Configuration config = Configuration.fromMap(options.toMap());
        return switch (options.get(MssqlOptions.LOOKUP_CACHE)) {
            case NONE -> new Uncached(lookup());
            case PARTIAL ->
                    PartialCachingLookupProvider.of(
                            lookup(), DefaultLookupCache.fromConfig(config));
            case FULL ->
                    FullCachingLookupProvider.of(
                            InputFormatProvider.of(new CacheLoad(reading)),
                            options.get(MssqlOptions.LOOKUP_RELOAD_STRATEGY)
                                            == ReloadStrategy.PERIODIC
                                    ? PeriodicCacheReloadTrigger.fromConfig(config)
                                    : TimedCacheReloadTrigger.fromConfig(config));
        };
    }

    /** Flink takes the batches, unless a hint or a saved plan asks for one lookup at a time. */
    private record Uncached(Lookup lookup)
            implements LookupFunctionProvider, AsyncLookupFunctionProvider {
        @Override
        public LookupFunction createLookupFunction() {
            return lookup;
        }

        @Override
        public AsyncLookupFunction createAsyncLookupFunction() {
            return new BatchedLookup(lookup);
        }
    }

    private Lookup lookup() {
        if (!(reading.query() instanceof Select select)) {
            throw new ValidationException(
                    "A lookup cannot add its key to 'scan.query'. Set 'lookup.cache' = 'FULL', or"
                            + " make the query a view and look rows up in that.");
        }
        return new Lookup(reading, select, keyFields, options.get(MssqlOptions.LOOKUP_MAX_RETRIES));
    }
}
