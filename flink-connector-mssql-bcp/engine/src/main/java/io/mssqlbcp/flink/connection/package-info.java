/** Sessions, retries, errors and quoting. */
@NullMarked
package io.mssqlbcp.flink.connection;

import org.jspecify.annotations.NullMarked;
