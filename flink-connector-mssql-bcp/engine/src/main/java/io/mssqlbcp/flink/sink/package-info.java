/** The sink's place in a job. */
@NullMarked
package io.mssqlbcp.flink.sink;

import org.jspecify.annotations.NullMarked;
