/** What all other packages need, and neither the JDK nor Flink has. */
@NullMarked
package io.mssqlbcp.flink.common;

import org.jspecify.annotations.NullMarked;
