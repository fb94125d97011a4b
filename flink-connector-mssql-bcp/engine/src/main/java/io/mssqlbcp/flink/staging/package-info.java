/** The connector's own tables. */
@NullMarked
package io.mssqlbcp.flink.staging;

import org.jspecify.annotations.NullMarked;
