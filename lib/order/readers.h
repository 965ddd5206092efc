/* The readers. The general one serves any keys; the others are faster for one shape each. */
#ifndef PSI_ORDER_READERS_H
#define PSI_ORDER_READERS_H

#include "order/order.h"

extern const struct psi_reader psi_general_reader;
extern const struct psi_reader psi_number_reader; /* up to PSI_NUMBER_KEYS_MAX numbers */
extern const struct psi_reader psi_record_reader; /* one record */
extern const struct psi_reader psi_string_reader; /* one char pointer */
extern const struct psi_reader psi_text_reader;	  /* one slice, char array or run of bytes */

#endif
