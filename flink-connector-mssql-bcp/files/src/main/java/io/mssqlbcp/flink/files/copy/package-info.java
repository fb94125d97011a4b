/** {@code copy_into}: which files to load, into which columns, and their history. */
@NullMarked
package io.mssqlbcp.flink.files.copy;

import org.jspecify.annotations.NullMarked;
