/** Files of encoded rows, which wait on Flink's side until they are published. */
@NullMarked
package io.mssqlbcp.flink.spool;

import org.jspecify.annotations.NullMarked;
