package io.mssqlbcp.flink.common;

import com.google.errorprone.annotations.CompileTimeConstant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.Preconditions;
import org.jspecify.annotations.Nullable;

/**
 * Fills in T-SQL that has named placeholders, such as {@code {rows}}. It knows some names itself.
 * Each other name takes the next of the values that come with the template, and keeps that value
 * wherever it recurs:
 *
 * <pre>
 * fill("DELETE FROM {table} WHERE {state} = 0 AND {condition}", table, condition)
 * </pre>
 *
 * <p>The compiler refuses a template that is no constant, and all names are filled in one pass. So
 * a brace in a user's name or value stays text.
 *
 * @param words gives the T-SQL for a name, or null if it does not know that name
 */
public record SqlVocabulary(Function<String, @Nullable Object> words) {
    public static final SqlVocabulary NONE = new SqlVocabulary(name -> null);

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([\\w ]+)}");

    /** The same with one more name. */
    public SqlVocabulary with(String name, Object value) {
        return with(asked -> asked.equals(name) ? value : null);
    }

    public SqlVocabulary with(Function<String, @Nullable Object> more) {
        return new SqlVocabulary(
                name -> Optional.ofNullable(more.apply(name)).orElseGet(() -> words.apply(name)));
    }

    /** Each value must be T-SQL already: a number, a quoted name, or another statement's text. */
    public String fill(@CompileTimeConstant String template, Object... values) {
        List<String> open =
                PLACEHOLDER
                        .matcher(template)
                        .results()
                        .map(found -> found.group(1))
                        .distinct()
                        .filter(name -> words.apply(name) == null)
                        .toList();
        Preconditions.checkArgument(
                open.size() == values.length, "Give values for %s in: %s", open, template);
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(
                        found -> {
                            int index = open.indexOf(found.group(1));
                            return Matcher.quoteReplacement(
                                    String.valueOf(
                                            index < 0
                                                    ? words.apply(found.group(1))
                                                    : values[index]));
                        });
    }
}
