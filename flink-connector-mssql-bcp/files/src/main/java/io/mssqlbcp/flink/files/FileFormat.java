package io.mssqlbcp.flink.files;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The formats that are loaded and exported. The first extension is the one that export gives. */
public enum FileFormat {
    CSV("csv", "txt", "dat"),
    TSV("tsv", "tab"),
    JSONL("jsonl", "ndjson"),
    JSON("json"),
    PARQUET("parquet", "parq");

    public static final String GZIP_SUFFIX = ".gz";

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    private final List<String> extensions;

    FileFormat(String... extensions) {
        this.extensions = List.of(extensions);
    }

    public static Optional<FileFormat> ofFile(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return Arrays.stream(values())
                .filter(format -> format.extensions.stream().anyMatch(e -> plain.endsWith("." + e)))
                .findFirst();
    }

    public static boolean isGzip(String name) {
        return name.toLowerCase(Locale.ROOT).endsWith(GZIP_SUFFIX);
    }

    public String suffix() {
        return "." + extensions.get(0);
    }

    public boolean isJson() {
        return this == JSON || this == JSONL;
    }

    public boolean isDelimited() {
        return this == CSV || this == TSV;
    }
}
