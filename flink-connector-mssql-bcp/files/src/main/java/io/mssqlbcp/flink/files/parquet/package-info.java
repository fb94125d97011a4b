/** Reads Parquet. */
@NullMarked
package io.mssqlbcp.flink.files.parquet;

import org.jspecify.annotations.NullMarked;
