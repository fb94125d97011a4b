/** Reads numbers, dates and times as people write them. */
@NullMarked
package io.mssqlbcp.flink.files.parse;

import org.jspecify.annotations.NullMarked;
