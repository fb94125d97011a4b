/** A load's transaction, with a publisher for each kind of load. */
@NullMarked
package io.mssqlbcp.flink.sink.publish;

import org.jspecify.annotations.NullMarked;
