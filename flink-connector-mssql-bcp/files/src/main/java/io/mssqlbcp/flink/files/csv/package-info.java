/** Reads delimited text. */
@NullMarked
package io.mssqlbcp.flink.files.csv;

import org.jspecify.annotations.NullMarked;
