/** {@code export_files}: a table or a query to files in a folder. */
@NullMarked
package io.mssqlbcp.flink.files.export;

import org.jspecify.annotations.NullMarked;
