/** What checkpoints hold. */
@NullMarked
package io.mssqlbcp.flink.sink.state;

import org.jspecify.annotations.NullMarked;
