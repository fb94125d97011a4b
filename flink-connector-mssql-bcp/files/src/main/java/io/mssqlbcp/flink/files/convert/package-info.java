/** Turns a file's values into those of a column's type. */
@NullMarked
package io.mssqlbcp.flink.files.convert;

import org.jspecify.annotations.NullMarked;
