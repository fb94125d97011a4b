/** The exactly-once protocol. */
@NullMarked
package io.mssqlbcp.flink.sink.commit;

import org.jspecify.annotations.NullMarked;
