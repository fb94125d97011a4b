/** Scans and lookups. */
@NullMarked
package io.mssqlbcp.flink.source;

import org.jspecify.annotations.NullMarked;
