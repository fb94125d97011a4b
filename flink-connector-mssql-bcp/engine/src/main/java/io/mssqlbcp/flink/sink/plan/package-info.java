/** What a statement asks for, checked against the table. */
@NullMarked
package io.mssqlbcp.flink.sink.plan;

import org.jspecify.annotations.NullMarked;
