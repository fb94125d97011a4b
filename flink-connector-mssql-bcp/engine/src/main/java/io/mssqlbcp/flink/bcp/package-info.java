/** The TDS bulk load: column buffers, their encoders, the sender and the driver bridge. */
@NullMarked
package io.mssqlbcp.flink.bcp;

import org.jspecify.annotations.NullMarked;
