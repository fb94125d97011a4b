/** All that leans on internals of Flink or the driver. */
@NullMarked
package io.mssqlbcp.flink.internals;

import org.jspecify.annotations.NullMarked;
