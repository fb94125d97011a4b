/** An order for rows that depend on each other, and the search for bad ones. */
@NullMarked
package io.mssqlbcp.flink.sink.schedule;

import org.jspecify.annotations.NullMarked;
