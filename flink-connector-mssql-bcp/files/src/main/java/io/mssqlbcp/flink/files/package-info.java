/** Loading and exporting files. Here is what its features share: arguments, formats and records. */
@NullMarked
package io.mssqlbcp.flink.files;

import org.jspecify.annotations.NullMarked;
