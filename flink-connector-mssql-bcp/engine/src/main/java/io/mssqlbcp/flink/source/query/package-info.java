/** The T-SQL of scans and lookups. */
@NullMarked
package io.mssqlbcp.flink.source.query;

import org.jspecify.annotations.NullMarked;
