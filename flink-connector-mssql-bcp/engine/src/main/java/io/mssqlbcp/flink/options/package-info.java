/** Reads and checks the options that users give. */
@NullMarked
package io.mssqlbcp.flink.options;

import org.jspecify.annotations.NullMarked;
